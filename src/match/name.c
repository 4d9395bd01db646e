/* Takes one name apart, into given name, particle, family name and suffix. */

#include "alias/scan.h"
#include "match/names.h"
#include "tex/tex.h"

/* No person's name has more words. */
#define MAX_WORDS 12

struct words {
	struct str at[MAX_WORDS];
	size_t count;
};

bool
name_is_suffix(struct str word)
{
	if (str_ends_ci(word, "."))
		word.len--;
	/* Ii is a family name. */
	return str_is_ci(word, "jr") || str_is_ci(word, "sr") ||
	    str_is(word, "II") || str_is(word, "III") || str_is(word, "IV");
}

static bool
is_lower(struct str word)
{
	str_take_ci(&word, "'"); /* as in "van 't" */
	return word.len > 0 && word.ptr[0] >= 'a' && word.ptr[0] <= 'z';
}

bool
name_is_particle(struct str word)
{
	static const char *const any_case[] = { "da", "dal", "dalla", "de",
		"degli", "dei", "del", "dell'", "della", "delle", "den", "der",
		"di", "dos", "du", "el", "la", "le", "st.", "ter", "van",
		"vanden", "vander", "von" };
	/* With a capital, these are more often given names. */
	static const char *const lower_case[] = { "'t", "af", "al", "ben",
		"bin", "das", "des", "do", "het", "ibn", "in", "las", "lo",
		"los", "op", "te", "ten", "v.", "vom", "zu", "zum", "zur" };

	return scan_is_listed(word, any_case, COUNT(any_case)) ||
	    (is_lower(word) &&
		scan_is_listed(word, lower_case, COUNT(lower_case)));
}

bool
name_is_collective(struct str word)
{
	static const char *const words[] = { "and", "association", "center",
		"centre", "collab", "collab.", "collaboration",
		"collaborations", "committee", "community", "consortium",
		"experiment", "foundation", "group", "initiative", "institute",
		"laboratory", "network", "observatory", "project", "survey",
		"team", "university" };

	return scan_is_listed(word, words, COUNT(words)) ||
	    str_ends_ci(word, "-collaboration") ||
	    str_find_byte(word, ',') < word.len;
}

bool
name_is_initials(struct str word)
{
	size_t letters = 0;

	for (size_t i = 0; i < word.len; i++) {
		if (word.ptr[i] >= 'A' && word.ptr[i] <= 'Z')
			letters++;
		else if (strchr(".-~{}", word.ptr[i]) == NULL)
			return false;
	}
	return letters > 0 && letters <= 3 && !name_is_suffix(word);
}

bool
name_has_initials_last(struct str written)
{
	struct str word, last = STR("");

	while (str_next_word(&written, &word))
		last = word;
	return name_is_initials(last);
}

static bool
is_others(struct str text)
{
	if (!str_take_ci(&text, "et"))
		return str_is(text, "others");
	str_take_ci(&text, ".");
	text = str_trim(text);
	return str_is_ci(text, "al") || str_is_ci(text, "al.");
}

/* Appends text with "J.P.Doe" spaced out, and no comma before a suffix. */
static void
add_spaced(struct buf *out, struct str text)
{
	for (size_t i = 0; i < text.len; i++) {
		struct str rest = str_skip(text, i + 1);

		if (text.ptr[i] == ',' && rest.len <= sizeof(" III.") &&
		    name_is_suffix(str_trim(rest)))
			continue;
		buf_add_byte(out, text.ptr[i]);
		if (text.ptr[i] == '.' && rest.len > 0 &&
		    (ascii_is_alpha(rest.ptr[0]) ||
			(unsigned char)rest.ptr[0] >= 0x80))
			buf_add_byte(out, ' ');
	}
}

/* False if text is not the name of a person. */
static bool
words_split(struct words *words, struct str text)
{
	struct str word;

	while (str_next_word(&text, &word)) {
		if (words->count == MAX_WORDS || name_is_collective(word))
			return false;
		/* BibTeX takes a lone hyphen for a gap, not for a word. */
		if (word.ptr[0] == '-' && word.ptr[word.len - 1] == '-')
			return false;
		words->at[words->count++] = word;
	}
	return words->count > 0;
}

/* The words from first up to but not including end. */
static struct str
words_range(const struct words *words, size_t first, size_t end)
{
	const struct str *from = &words->at[first], *last;

	if (first == end)
		return STR("");
	last = &words->at[end - 1];
	return str_make(from->ptr, (size_t)(last->ptr - from->ptr) + last->len);
}

/* Whether the name is written as "Ivanov A. B." or "Ivanov AB". */
static bool
is_family_first(const struct words *words)
{
	for (size_t i = 1; i < words->count; i++)
		if (!name_is_initials(words->at[i]))
			return false;
	/* But the E of "Weinan E" is a family name. */
	if (words->count == 2 &&
	    (str_is(words->at[1], "E") || str_is(words->at[1], "O")))
		return false;
	return words->count > 1 && !str_ends_ci(words->at[0], ".") &&
	    !name_is_initials(words->at[0]);
}

/* Where the family name starts, with any particle. */
static size_t
family_start(const struct words *words)
{
	size_t last = words->count - 1;

	for (size_t i = 0; i < last; i++) {
		struct str word = words->at[i];

		if (name_is_particle(word) && (i > 0 || is_lower(word)))
			return i;
		/* "Ortega y Gasset" is one family name. */
		if (i > 1 && (str_is(word, "y") || str_is(word, "i")))
			return i - 1;
	}
	return last;
}

static void
person_fill(struct name *name, struct words *words)
{
	size_t start, family;

	if (words->count > 2 && name_is_suffix(words->at[words->count - 1]))
		name->suffix = words->at[--words->count];
	if (is_family_first(words)) {
		name->family = words->at[0];
		name->given = words_range(words, 1, words->count);
		return;
	}
	family = start = family_start(words);
	while (family + 1 < words->count &&
	    name_is_particle(words->at[family]) && is_lower(words->at[family]))
		family++;
	name->given = words_range(words, 0, start);
	name->particle = words_range(words, start, family);
	name->family = words_range(words, family, words->count);
}

/* Whether braces hold the whole of written, which asks that it stay whole. */
static bool
is_braced(struct str written)
{
	size_t depth = 0;

	for (size_t i = 0; i < written.len; i++) {
		depth += written.ptr[i] == '{';
		if (depth == 0 || (written.ptr[i] == '}' && --depth == 0))
			return i > 0 && i + 1 == written.len;
	}
	return false;
}

void
name_parse(struct name *name, struct str written)
{
	struct buf text = { 0 };
	struct words words = { 0 };

	*name = (struct name){ .kind = NAME_PERSON };
	tex_to_unicode(&text, written);
	add_spaced(&name->storage, buf_str(&text));
	if (is_others(buf_str(&text))) {
		name->kind = NAME_OTHERS;
	} else if (!is_braced(written) &&
	    words_split(&words, buf_str(&name->storage))) {
		person_fill(name, &words);
	} else {
		name->kind = NAME_LITERAL;
		buf_set(&name->storage, buf_str(&text));
		name->family = buf_str(&name->storage);
	}
	buf_free(&text);
}

void
name_free(struct name *name)
{
	buf_free(&name->storage);
}
