#pragma once

/* A copy that is safe on a terminal or in a log: valid UTF-8 on one line, with U+FFFD in place of
 * each control character and each character that reorders text. */
char *text_printable(const char *bytes);
