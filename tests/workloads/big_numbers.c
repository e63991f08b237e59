/* Spends its time in libgmp's assembly, which has no call frame information. */
#include <gmp.h>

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
	return mpz_sgn(result) == 0;
}
