/* A USDT probe as SystemTap's header writes it: with a semaphore, and values in every kind of
 * place. */
#include <stdio.h>

__attribute__((section(".probes"), used)) volatile unsigned short shop_sale_semaphore;
__attribute__((used)) int stock[4] = {10, -20, 30, 40};

int main(void)
{
	for (long i = 0; i < 3; i++)
		if (shop_sale_semaphore)
			__asm__ volatile("990: nop\n"
					 ".pushsection .note.stapsdt, \"\", @note\n"
					 ".balign 4\n"
					 ".long 8, 992f - 991f, 3\n"
					 ".asciz \"stapsdt\"\n"
					 "991: .quad 990b, 0, shop_sale_semaphore\n"
					 ".asciz \"shop\", \"sale\"\n"
					 ".asciz \"-1@%%cl 4@$7 -4@(%%rax,%%rdx,4) "
					 "-4@4+stock(%%rip) 8@%%xmm0 4@12(%%rax)\"\n"
					 "992: .balign 4\n"
					 ".popsection"
					 :
					 : "a"(stock), "d"(i), "c"(-i));
	printf("semaphore %d\n", shop_sale_semaphore);
}
