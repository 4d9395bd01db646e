/*
 * The floor under any verifier: prints how many bundles a second this machine
 * could accept, on all its cores, if a bundle cost only its four Ed25519
 * checks.
 */

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CHECKS_PER_BUNDLE 4
#define SAMPLES 256
#define SECONDS 1.0

struct sample {
	unsigned char digest[crypto_hash_sha256_BYTES];
	unsigned char signature[crypto_sign_BYTES];
};

struct worker {
	pthread_t thread;
	size_t checks;
};

/* Written before the workers start, and only read by them. */
static unsigned char public_key[crypto_sign_PUBLICKEYBYTES];
static struct sample samples[SAMPLES];
static double started;

static double
clock_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The time of a check depends on its signature, so there are many. */
static void
samples_sign(void)
{
	unsigned char secret_key[crypto_sign_SECRETKEYBYTES];

	crypto_sign_keypair(public_key, secret_key);
	for (struct sample *s = samples; s < samples + SAMPLES; s++) {
		randombytes_buf(s->digest, sizeof(s->digest));
		crypto_sign_detached(s->signature, NULL, s->digest,
		    sizeof(s->digest), secret_key);
	}
}

static void *
worker_run(void *arg)
{
	struct worker *worker = arg;
	size_t checks = 0;

	while (clock_seconds() - started < SECONDS) {
		const struct sample *s = &samples[checks++ % SAMPLES];

		if (crypto_sign_verify_detached(s->signature, s->digest,
			sizeof(s->digest), public_key) != 0)
			errx(EXIT_FAILURE, "a good signature was refused");
	}
	worker->checks = checks;
	return NULL;
}

int
main(void)
{
	static struct worker workers[CPU_SETSIZE];
	cpu_set_t cores;
	size_t checks = 0;
	int count;

	if (sodium_init() < 0)
		errx(EXIT_FAILURE, "libsodium cannot start");
	if (sched_getaffinity(0, sizeof(cores), &cores) != 0)
		err(EXIT_FAILURE, "cannot count the cores");
	count = CPU_COUNT(&cores);
	samples_sign();

	started = clock_seconds();
	for (struct worker *w = workers; w < workers + count; w++)
		if (pthread_create(&w->thread, NULL, worker_run, w) != 0)
			errx(EXIT_FAILURE, "cannot start a thread");
	for (struct worker *w = workers; w < workers + count; w++) {
		pthread_join(w->thread, NULL);
		checks += w->checks;
	}
	printf("%.0f\n",
	    (double)checks / CHECKS_PER_BUNDLE / (clock_seconds() - started));
	return EXIT_SUCCESS;
}
