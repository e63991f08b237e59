/* A library whose frame size, and so whose unwind rules, depend on how it is built. */
#include "burn.h"

#ifndef ROOM
#define ROOM 8
#endif

static FRAME void HOT(double seconds)
{
	char room[ROOM];
	__asm__ volatile("" : : "r"(room) : "memory");
	BURN(seconds);
}

void run(double seconds) { CALL(HOT(seconds)); }
