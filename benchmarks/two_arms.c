/* The limit: WSU-UX for two arms only, with no protection against underflow, written so that the
 * compiler keeps replicates in vector registers. */
#include <stdint.h>
#include <string.h>

#define LANES 32

static uint64_t splitmix(uint64_t *counter) {
    uint64_t z = (*counter += 0x9E3779B97F4A7C15u);
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
    return z ^ (z >> 31);
}

/* Writes each replicate's expected loss to `paid`. `replicates` is a multiple of LANES. */
void wsu_ux(const double *losses, long horizon, long replicates, double eta, double gamma,
            double *paid) {
    uint64_t counter = 1;
    for (long first = 0; first < replicates; first += LANES) {
        uint64_t a[LANES], b[LANES], c[LANES], d[LANES];
        double weight[LANES], sum[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            a[lane] = splitmix(&counter), b[lane] = splitmix(&counter);
            c[lane] = splitmix(&counter), d[lane] = splitmix(&counter);
            weight[lane] = 0.5, sum[lane] = 0;
        }
        for (long t = 0; t < horizon; t++) {
            double loss0 = losses[2 * t], loss1 = losses[2 * t + 1];
            for (int lane = 0; lane < LANES; lane++) {
                uint64_t bits = (a[lane] + d[lane]) >> 12 | 0x3FF0000000000000u;
                uint64_t shifted = b[lane] << 17;
                c[lane] ^= a[lane], d[lane] ^= b[lane], b[lane] ^= c[lane], a[lane] ^= d[lane];
                c[lane] ^= shifted, d[lane] = d[lane] << 45 | d[lane] >> 19;
                double uniform;
                memcpy(&uniform, &bits, sizeof uniform);
                double p = weight[lane], q = (1 - gamma) * p + gamma / 2;
                int first_arm = uniform - 1 < q;
                sum[lane] += loss1 + q * (loss0 - loss1);
                double step = (first_arm ? -eta * loss0 : eta * loss1) / (first_arm ? q : 1 - q);
                weight[lane] = p + step * p * (1 - p);
            }
        }
        memcpy(paid + first, sum, sizeof sum);
    }
}
