/* Spends its time in libgmp's assembly, which has no call frame information. */
#include <gmp.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
	mpz_t base, power, result;
	mpz_inits(base, power, result, NULL);
	for (unsigned long size = 30; size < 500; size += 230) {
		mpz_ui_pow_ui(base, 3, size);
		mpz_mul(power, base, base);
		mpz_add_ui(power, power, 2);
		mpz_mul(result, power, base);
		mpz_tdiv_q(result, result, power);
		mpz_gcd(result, power, result);
		mpz_powm_ui(result, base, 5, power);
	}

	/* glibc has its own copy of some of that assembly, with CFI that leaves out its pushes. */
	char digits[400];
	snprintf(digits, sizeof digits, "%.3e",
		 strtod("1.2345678901234567890123456789012345678901234567890e-300", NULL));
	return mpz_sgn(result) == 0 || digits[0] != '1';
}
