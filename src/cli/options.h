/*
 * Every flag: what it is called, where it applies, and how its value is read.
 */

#ifndef PITH_CLI_OPTIONS_H
#define PITH_CLI_OPTIONS_H

#include "cite/cite.h"
#include "resolve/resolver.h"

struct list {
	char **items;
	size_t count;
};

/* Everything that flags, the environment and the configuration file decide. */
struct settings {
	struct resolver_options resolver;
	struct keyring keys;
	struct list mirrors;
	struct list strings; /* owns the text that the other members point to */
	/* A bit for each option that a flag or variable has set. */
	uint64_t given;
	const char *config;
	bool json, verbose, quiet, help, version;

	/* Of single commands. */
	const char *fields, *failed, *column, *set, *from, *base_url;
	const char *encoding;
	struct list ignore; /* each --ignore; the kinds are not yet checked */
	bool bundle, state, harvest, clear;
	bool title, all, strict, problems, fix, keep_keys, substring, packs,
	    index;
	unsigned limit; /* 0 if none was given */
	enum cite_format format;
};

struct option_spec {
	const char *name;
	/*
	 * How the help names its value, or NULL for a switch.  Completion reads
	 * it too: FILE, DIR, and lower-case words between bars.
	 */
	const char *value;
	const char *help;
	/* value lasts as long as the settings.  Fails with STATUS_INVALID. */
	enum status (*read)(void *field, char *value, struct error *err);
	size_t field; /* an offset in struct settings */
	/* The commands that take it, separated by spaces; NULL for all. */
	const char *commands;
	/*
	 * Its variables, separated by spaces.  Only an option that has one may
	 * be set in the settings file.
	 */
	const char *environment;
	/*
	 * For a list with commas: possible item number i, or NULL after the
	 * last.
	 */
	const char *(*item)(size_t i);
	bool repeats;
	char letter;
};

extern const struct option_spec options[];
extern const size_t option_count;

const struct option_spec *option_find(struct str name);
bool option_applies(const struct option_spec *option, const char *command);

/* Reads a value into settings; a switch takes "yes", "no" and the like. */
enum status option_apply(const struct option_spec *option,
    struct settings *settings, struct str value, struct error *err);

void list_add(struct list *list, char *item);

/* Takes a string from malloc, to be freed with settings, and returns it. */
char *settings_keep(struct settings *settings, char *string);

/*
 * Finds the known word that a mistyped one was meant to be.  Set typed, zero
 * the rest, and offer each word.
 */
struct suggestion {
	struct str typed;
	const char *best; /* NULL while none is near enough */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);

#endif
