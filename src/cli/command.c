/*
 * The table of commands, and what is made from it and the table of options: the
 * help, what to say of a wrong call, and the shells' completion.
 */

#include "cli/command.h"
#include "cli/output.h"

#define HELP_COLUMN 26

const struct command *const commands[] = {
	&command_resolve,
	&command_fetch,
	&command_show,
	&command_cite,
	&command_check,
	&command_search,
	&command_list,
	&command_verify,
	&command_import,
	&command_pack,
	&command_export,
	&command_sync,
	&command_index,
	&command_cache,
	&command_keys,
	&command_doctor,
	NULL,
};

const struct command *
command_find(const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = str_from(name) };
	struct alias alias;

	for (const struct command *const *command = commands; *command != NULL;
	     command++)
		if (strcmp((*command)->name, name) == 0)
			return *command;
	for (const struct command *const *command = commands; *command != NULL;
	     command++)
		suggestion_offer(&suggestion, (*command)->name);
	if (suggestion.best != NULL)
		error_set(err, STATUS_INVALID,
		    "unknown command '%.60s'; did you mean 'pith %s'?", name,
		    suggestion.best);
	else if (alias_parse(suggestion.typed, &alias, err) == STATUS_OK &&
	    (alias.kind != ALIAS_NUMBER || alias.len > 8 || alias.labelled))
		error_set(err, STATUS_INVALID,
		    "a command comes first; did you mean 'pith resolve %s'?",
		    name);
	else
		error_set(err, STATUS_INVALID,
		    "unknown command '%.60s'; 'pith --help' lists them", name);
	return NULL;
}

int
command_misused(const struct command *command, const char *problem)
{
	say("%s; usage: pith %s%s%s", problem, command->name,
	    command->arguments[0] != '\0' ? " " : "", command->arguments);
	return status_exit_code(STATUS_INVALID);
}

static void
column_print(size_t start, const char *text)
{
	size_t width = out.len - start;

	buf_printf(&out, "%*s%s\n",
	    width + 2 < HELP_COLUMN ? (int)(HELP_COLUMN - width) : 2, "", text);
}

/* Lists the options of one command, or if it is NULL, those that all take. */
static void
options_print(const struct command *command)
{
	const char *heading = command != NULL
	    ? "\nOptions:\n"
	    : "\nOptions, before or after the command:\n";

	for (const struct option_spec *option = options;
	     option < options + option_count; option++) {
		size_t start;

		if (command != NULL ? option->commands == NULL ||
			    !option_applies(option, command->name)
				    : option->commands != NULL)
			continue;
		buf_add_cstr(&out, heading);
		heading = "";
		start = out.len;
		buf_add(&out, STR("  "));
		if (option->letter != '\0')
			buf_printf(&out, "-%c, ", option->letter);
		buf_printf(&out, "--%s %s", option->name,
		    option->value != NULL ? option->value : "");
		column_print(start, option->help);
	}
}

static void
examples_print(const char *examples)
{
	buf_add(&out, STR("\nExamples:\n"));
	for (struct str rest = str_from(examples); rest.len > 0;) {
		struct str line = str_cut(&rest, '\n');

		buf_printf(&out, "  pith %.*s\n", STR_ARG(line));
	}
}

static void
overview_print(void)
{
	buf_add(&out,
	    STR("usage: pith COMMAND [OPTION...] [ARGUMENT...]\n\n"
		"Looks papers up in the Pith Number registry, verifies what it is told,\n"
		"and keeps it for offline use.\n\nCommands:\n"));
	for (const struct command *const *command = commands; *command != NULL;
	     command++)
		buf_printf(
		    &out, "  %-9s%s\n", (*command)->name, (*command)->summary);
	options_print(NULL);
	examples_print("resolve 2502.04063\n"
		       "fetch reading-list.txt\n"
		       "cite 2502.04063 >> refs.bib\n"
		       "check refs.bib");
	buf_add(&out,
	    STR("\nSee 'pith COMMAND --help', and 'man pith'.\n" ARXIV_THANKS
		"\n"));
}

void
help_print(const struct command *command)
{
	if (command == NULL) {
		overview_print();
		return;
	}
	buf_printf(&out, "usage: pith %s [OPTION...]%s%s\n\n%c%s.\n",
	    command->name, command->arguments[0] != '\0' ? " " : "",
	    command->arguments, ascii_upper(command->summary[0]),
	    command->summary + 1);
	options_print(command);
	examples_print(command->examples);
	buf_add(&out,
	    STR("\nSee 'pith --help' for the options of every command, and 'man pith'.\n"));
}

struct completion {
	struct str word;  /* the one being typed */
	struct str typed; /* its end, which an offer must start with */
	const char *kind; /* the first line */
	struct buf offers;

	/* What the earlier words say. */
	const char *command;
	size_t operands;                  /* after the command */
	const struct option_spec *option; /* whose value comes next, or NULL */
	bool flags_ended;
};

static void
offer(
    struct completion *c, const char *dashes, struct str text, const char *help)
{
	struct buf whole = { 0 };

	buf_add(&whole, str_head(c->word, c->word.len - c->typed.len));
	buf_printf(&whole, "%s%.*s", dashes, STR_ARG(text));
	if (str_starts(buf_str(&whole), c->word))
		buf_printf(&c->offers, "%s\t%s\n", buf_cstr(&whole), help);
	buf_free(&whole);
}

/* Offers what the help calls name: FILE, DIR, on|off, URL|off and so on. */
static void
value_offer(struct completion *c, struct str name)
{
	if (str_is_among(name, "FILE PATH ITEM"))
		c->kind = "files";
	else if (str_is(name, "DIR"))
		c->kind = "folders";
	while (name.len > 0) {
		struct str word = str_cut(&name, '|');

		if (word.len > 0 && word.ptr[0] != ascii_upper(word.ptr[0]))
			offer(c, "", word, "");
	}
}

static void
option_value_offer(struct completion *c, const struct option_spec *option)
{
	if (option->item == NULL) {
		value_offer(c, str_from(option->value));
		return;
	}
	c->kind = "items";
	while (str_find_byte(c->typed, ',') < c->typed.len)
		str_cut(&c->typed, ',');
	for (size_t i = 0; option->item(i) != NULL; i++)
		offer(c, "", str_from(option->item(i)), "");
}

/*
 * usage is like "DIR [ALIAS...]".  After a lone bar come flags, not operands.
 */
static void
operand_offer(struct completion *c, struct str usage)
{
	struct str name;

	for (size_t i = 0; str_next_word(&usage, &name) && !str_is(name, "|");
	     i++) {
		bool repeats = str_find(name, STR("...")) < name.len;

		if (i == c->operands || (repeats && i < c->operands)) {
			str_take_ci(&name, "[");
			name = str_cut(&name, ']');
			value_offer(c, str_cut(&name, '.'));
			return;
		}
	}
}

static void
flag_offer(struct completion *c)
{
	size_t equals = str_find_byte(c->word, '=');
	const struct option_spec *option;

	if (equals < c->word.len) {
		c->typed = str_skip(c->word, equals + 1);
		if (str_starts(c->word, STR("--")) &&
		    (option = option_find(
			 str_skip(str_head(c->word, equals), 2))) != NULL)
			option_value_offer(c, option);
		return;
	}
	for (option = options; option < options + option_count; option++)
		if (option_applies(option, c->command))
			offer(c, "--", str_from(option->name), option->help);
}

/* The option that takes the word after this flag as its value, or NULL. */
static const struct option_spec *
option_awaiting(const char *flag)
{
	for (const struct option_spec *option = options;
	     option < options + option_count; option++) {
		const char *letter = option->letter != '\0'
		    ? strchr(flag, option->letter)
		    : NULL;

		if (option->value != NULL &&
		    (flag[1] == '-' ? strcmp(flag + 2, option->name) == 0
				    : letter != NULL && letter[1] == '\0'))
			return option;
	}
	return NULL;
}

static void
word_pass(struct completion *c, const char *word)
{
	bool is_flag = !c->flags_ended && word[0] == '-' && word[1] != '\0';

	if (c->option != NULL)
		c->option = NULL;
	else if (is_flag && strcmp(word, "--") == 0)
		c->flags_ended = true;
	else if (is_flag)
		c->option = option_awaiting(word);
	else if (c->command == NULL)
		c->command = word;
	else
		c->operands++;
}

static void
argument_offer(struct completion *c)
{
	bool wants_command = c->command == NULL ||
	    (strcmp(c->command, "help") == 0 && c->operands == 0);

	for (const struct command *const *each = commands; *each != NULL;
	     each++)
		if (wants_command)
			offer(c, "", str_from((*each)->name), (*each)->summary);
		else if (strcmp(c->command, (*each)->name) == 0)
			operand_offer(c, str_from((*each)->arguments));
}

void
completion_print(char **words, size_t count)
{
	struct completion c = { .kind = "words" };

	c.word = c.typed = str_from(words[count - 1]);
	for (size_t i = 0; i + 1 < count; i++)
		word_pass(&c, words[i]);
	if (c.option != NULL)
		option_value_offer(&c, c.option);
	else if (!c.flags_ended && str_starts(c.word, STR("-")))
		flag_offer(&c);
	else
		argument_offer(&c);
	buf_printf(&out, "%s\n", c.kind);
	buf_add(&out, buf_str(&c.offers));
	buf_free(&c.offers);
}
