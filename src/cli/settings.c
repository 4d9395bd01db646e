/* Reads the flags, then the environment, then the settings file. */

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/options.h"
#include "cli/settings.h"

/* Stands for a URL that nothing has set, as NULL means "off". */
static const char unset[] = "";

static uint64_t
option_bit(const struct option_spec *option)
{
	return UINT64_C(1) << (option - options);
}

static void
defaults_set(struct settings *s)
{
	*s = (struct settings){ 0 };
	s->resolver.sources =
	    (struct source_options){ .registry = DEFAULT_REGISTRY,
		    .arxiv = DEFAULT_ARXIV,
		    .hints = HINTS_PUBLIC,
		    .interval = SECOND / 10,
		    .arxiv_interval = 3 * SECOND };
	s->resolver.net = (struct net_options){
		.timeout = 30 * SECOND, .retries = 3, .jobs = 16
	};
	for (size_t i = 0; i < CATALOG_COUNT; i++)
		s->resolver.catalogs.urls[i] = unset;
	s->resolver.max_age = -1;
	keyring_init(&s->keys);
}

static enum status
unknown_option(
    struct str name, const char *what, const char *dashes, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < option_count; i++)
		suggestion_offer(&suggestion, options[i].name);
	error_set(err, STATUS_INVALID, "unknown %s %s%.*s", what, dashes,
	    STR_ARG(name));
	if (suggestion.best != NULL)
		return error_append(
		    err, "; did you mean %s%s?", dashes, suggestion.best);
	return error_append(err, "; see 'pith --help'");
}

/* value is from the flag's own word; if absent, it is the word at *next. */
static enum status
flag_apply(struct settings *s, const struct option_spec *option,
    struct str value, char ***next, struct error *err)
{
	if (value.ptr == NULL && option->value == NULL)
		value = STR("yes");
	else if (value.ptr == NULL && **next == NULL)
		return error_set(err, STATUS_INVALID,
		    "--%s needs a value: --%s %s", option->name, option->name,
		    option->value);
	else if (value.ptr == NULL)
		value = str_from(*(*next)++);
	s->given |= option_bit(option);
	if (option_apply(option, s, value, err) != STATUS_OK)
		return error_prefix(err, "--%s", option->name);
	return STATUS_OK;
}

static enum status
long_flag_read(
    struct settings *s, struct str word, char ***next, struct error *err)
{
	struct str name = str_head(word, str_find_byte(word, '='));
	const struct option_spec *option = option_find(name);

	if (option == NULL)
		return unknown_option(name, "option", "--", err);
	return flag_apply(s, option,
	    name.len < word.len ? str_skip(word, name.len + 1) : STR_NONE, next,
	    err);
}

static enum status
letters_read(
    struct settings *s, const char *word, char ***next, struct error *err)
{
	for (const char *letter = word + 1; *letter != '\0'; letter++) {
		const struct option_spec *option = options;

		while (option < options + option_count &&
		    option->letter != *letter)
			option++;
		if (option == options + option_count)
			return error_set(err, STATUS_INVALID,
			    "unknown option %s; see 'pith --help'", word);
		if (option->value != NULL)
			return flag_apply(s, option,
			    letter[1] != '\0' ? str_from(letter + 1) : STR_NONE,
			    next, err);
		flag_apply(s, option, STR_NONE, next, err);
	}
	return STATUS_OK;
}

enum status
settings_from_flags(struct settings *s, int argc, char **argv,
    struct list *words, struct error *err)
{
	enum status status = STATUS_OK;
	bool flags = true;

	defaults_set(s);
	for (char **next = argv + (argc > 0);
	     status == STATUS_OK && *next != NULL;) {
		char *word = *next++;

		if (!flags || word[0] != '-' || word[1] == '\0')
			list_add(words, word);
		else if (strcmp(word, "--") == 0)
			flags = false;
		else if (word[1] == '-')
			status =
			    long_flag_read(s, str_from(word + 2), &next, err);
		else
			status = letters_read(s, word, &next, err);
	}
	return status;
}

/* An option that repeats takes a list, separated by spaces. */
static enum status
values_apply(struct settings *s, const struct option_spec *option,
    struct str values, struct error *err)
{
	struct str word;

	if (!option->repeats)
		return option_apply(option, s, values, err);
	while (str_next_word(&values, &word))
		if (option_apply(option, s, word, err) != STATUS_OK)
			return STATUS_INVALID;
	return STATUS_OK;
}

static enum status
environment_read(
    struct settings *s, const struct option_spec *option, struct error *err)
{
	struct str names = str_from(option->environment), name;

	while (
	    !(s->given & option_bit(option)) && str_next_word(&names, &name)) {
		char *variable = str_dup(name);
		struct str value = str_from(getenv(variable));

		free(variable);
		if (value.len == 0)
			continue;
		s->given |= option_bit(option);
		if (values_apply(s, option, value, err) != STATUS_OK)
			return error_prefix(err, "%.*s", STR_ARG(name));
	}
	return STATUS_OK;
}

static const char *
home_dir(void)
{
	const char *home = getenv("HOME");
	const struct passwd *user;

	if (home != NULL && home[0] != '\0')
		return home;
	user = getpwuid(getuid());
	return user != NULL ? user->pw_dir : NULL;
}

/* $variable/name, or else ~/fallback/name.  NULL if there is no home. */
static const char *
xdg_path(struct settings *s, const char *variable, const char *fallback,
    const char *name)
{
	const char *base = getenv(variable);

	if (base != NULL && base[0] == '/')
		return settings_keep(s, xasprintf("%s/%s", base, name));
	base = home_dir();
	return base != NULL
	    ? settings_keep(s, xasprintf("%s/%s/%s", base, fallback, name))
	    : NULL;
}

/* Lines end in LF, CRLF or CR. */
static struct str
line_cut(struct str *rest)
{
	struct str line = str_head(*rest, 0);

	while (line.len < rest->len && rest->ptr[line.len] != '\n' &&
	    rest->ptr[line.len] != '\r')
		line.len++;
	*rest = str_skip(*rest, line.len);
	str_take_ci(rest, "\r");
	str_take_ci(rest, "\n");
	return line;
}

/* A quoted value ends at its quote; another at a # that follows white space. */
static bool
value_read(struct str text, struct str *value)
{
	size_t end = 0;

	text = str_trim(text);
	if (str_starts(text, STR("\"")) || str_starts(text, STR("'"))) {
		struct str inner = str_skip(text, 1);

		*value = str_head(inner, str_find_byte(inner, text.ptr[0]));
		if (value->len == inner.len)
			return false;
		text = str_trim(str_skip(inner, value->len + 1));
		return text.len == 0 || text.ptr[0] == '#';
	}
	while (end < text.len &&
	    (text.ptr[end] != '#' ||
		(end > 0 && !ascii_is_space(text.ptr[end - 1]))))
		end++;
	*value = str_trim(str_head(text, end));
	return true;
}

enum status
config_next(struct config *config, struct error *err)
{
	struct str line;

	config->name = config->value = STR_NONE;
	if (config->line == 0)
		config->rest = text_skip_bom(config->rest);
	do {
		if (config->rest.len == 0)
			return STATUS_OK;
		config->line++;
		line = str_trim(line_cut(&config->rest));
	} while (line.len == 0 || line.ptr[0] == '#');

	if (str_find_byte(line, '\0') < line.len)
		return error_set(err, STATUS_INVALID,
		    "it holds a NUL byte; save the file as UTF-8");
	if (str_find_byte(line, '=') == line.len || line.ptr[0] == '=')
		return error_set(err, STATUS_INVALID,
		    "'%.*s' is not a setting; write name = value",
		    STR_ARG(line));
	config->name = str_trim(str_cut(&line, '='));
	if (!value_read(line, &config->value))
		return error_set(err, STATUS_INVALID,
		    "the quotes round the value of %.*s do not enclose it",
		    STR_ARG(config->name));
	return STATUS_OK;
}

static enum status
setting_apply(
    struct settings *s, struct str name, struct str value, struct error *err)
{
	const struct option_spec *option = option_find(name);

	if (option == NULL)
		return unknown_option(name, "setting", "", err);
	if (option->environment == NULL || str_is(name, "config"))
		return error_set(err, STATUS_INVALID,
		    "%s cannot be set in this file; give --%s to the command",
		    option->name, option->name);
	if (s->given & option_bit(option))
		return STATUS_OK;
	/* On a command line the shell would have expanded this. */
	if (str_starts(value, STR("~/")) && home_dir() != NULL)
		value = str_from(settings_keep(s,
		    xasprintf("%s%.*s", home_dir(), (int)value.len - 1,
			value.ptr + 1)));
	if (values_apply(s, option, value, err) != STATUS_OK)
		return error_prefix(err, "%s", option->name);
	return STATUS_OK;
}

static enum status
config_read(struct settings *s, struct error *err)
{
	const char *path = s->config != NULL
	    ? s->config
	    : xdg_path(s, "XDG_CONFIG_HOME", ".config", "pith/config");
	struct config config = { 0 };
	struct buf text = { 0 };
	int rc =
	    path != NULL ? file_read(path, LIMIT_CONFIG_BYTES, &text) : ENOENT;
	enum status status = STATUS_OK;

	if (rc == 0) {
		config.rest = buf_str(&text);
		while (status == STATUS_OK &&
		    (status = config_next(&config, err)) == STATUS_OK &&
		    config.name.ptr != NULL)
			status =
			    setting_apply(s, config.name, config.value, err);
		if (status != STATUS_OK)
			error_prefix(err, "%s:%lu", path, config.line);
	} else if (s->config != NULL ||
	    (rc != ENOENT && access(path, F_OK) == 0)) {
		status = error_set(err, STATUS_INVALID,
		    "cannot read the settings in %s: %s; name another file with --config",
		    path, strerror(rc));
	}
	buf_free(&text);
	return status;
}

/*
 * A setup that names its hosts must contact no other, even after an upgrade.
 * So a catalog's default applies only while the registry, arXiv and every older
 * catalog are at theirs.
 */
static bool
default_applies(const struct resolver_options *given, enum catalog_id id)
{
	for (size_t i = 0; i < CATALOG_COUNT; i++) {
		const char *url = given->catalogs.urls[i];

		if (catalogs[i]->generation < catalogs[id]->generation &&
		    url != unset &&
		    !str_is(str_from(url), catalogs[i]->default_url))
			return false;
	}
	return str_is(str_from(given->sources.registry), DEFAULT_REGISTRY) &&
	    str_is(str_from(given->sources.arxiv), DEFAULT_ARXIV);
}

static void
catalogs_complete(struct resolver_options *resolver)
{
	struct catalog_options *c = &resolver->catalogs;

	c->offline = resolver->sources.offline;
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		const struct catalog *catalog = catalogs[id];

		if (c->off || c->offline)
			c->urls[id] = NULL;
		else if (c->urls[id] == unset)
			c->urls[id] = default_applies(resolver, id)
			    ? catalog->default_url
			    : NULL;
		if (catalog->key_variable != NULL)
			c->keys[id] = getenv(catalog->key_variable);
	}
}

enum status
settings_complete(struct settings *s, const char *command, struct error *err)
{
	struct source_options *sources = &s->resolver.sources;

	for (const struct option_spec *option = options;
	     option < options + option_count; option++) {
		if (s->given & option_bit(option) &&
		    !option_applies(option, command))
			return error_set(err, STATUS_INVALID,
			    "%s does not take --%s; see 'pith %s --help'",
			    command, option->name, command);
		if (environment_read(s, option, err) != STATUS_OK)
			return STATUS_INVALID;
	}
	if (config_read(s, err) != STATUS_OK)
		return STATUS_INVALID;
	sources->mirrors = s->mirrors.items;
	sources->mirror_count = s->mirrors.count;
	if (sources->cache == NULL &&
	    (sources->cache =
		    xdg_path(s, "XDG_CACHE_HOME", ".cache", "pith")) == NULL)
		return error_set(err, STATUS_INVALID,
		    "there is no home folder to hold the cache; set --cache");
	s->resolver.net.cache = sources->cache;
	catalogs_complete(&s->resolver);
	return STATUS_OK;
}

void
settings_free(struct settings *s)
{
	for (size_t i = 0; i < s->strings.count; i++)
		free(s->strings.items[i]);
	free(s->strings.items);
	free(s->mirrors.items);
	free(s->ignore.items);
	keyring_free(&s->keys);
}
