/*
 * Recognises the list of authors that starts a reference, in any style: "A. Ash
 * and B. Birch", "Ash, A., & Birch, B.", "Ash A, Birch B", "Ann Ash et al.", or
 * an organisation's name.  This only helps to find where references begin.
 * Whether they are a paper's authors is for the judge to say.
 */

#include <utf8proc.h>

#include "reflist/private.h"

/* Bounds on one word, one name and a whole list. */
#define WORD_BYTES 80
#define NAME_WORDS 6
#define BYLINE_BYTES (16 * KIB)

enum token_kind {
	TOKEN_OTHER,
	TOKEN_NAME,
	TOKEN_INITIALS,
	TOKEN_PARTICLE,  /* van, de */
	TOKEN_CONNECTOR, /* of, for: a person's name has none */
	TOKEN_AND,
	TOKEN_OTHERS, /* et al. */
	TOKEN_YEAR    /* with any brackets, or "n.d." */
};

struct token {
	enum token_kind kind;
	struct str word; /* without the punctuation after it */
	char stop;       /* that punctuation, or 0 */
	bool dotted;     /* of initials */
};

/* Whether word is "J.", "J.-P.", "JP" or the like. */
static bool
is_initials(struct str word, bool *dotted)
{
	size_t run = 0, letters = 0;

	*dotted = text_has(word, ".");
	while (word.len > 0) {
		int32_t c = text_next(&word);

		if (c == '.' || c == '-')
			run = 0;
		else if (letters > 0 && run == 0 && word.len == 1)
			continue; /* as in "Z.-z." */
		else if (c < 0 || !utf8proc_isupper(c) || ++run > 3 ||
		    ++letters > 4)
			return false;
	}
	return letters > 0;
}

static bool
is_year(struct str word)
{
	bool bracketed = scan_byte(&word, '(');

	/* "(in press)" and the like stand where a year would. */
	if (str_starts(word, STR("n.d")) ||
	    (bracketed && str_is_among(word, "in forthcoming) submitted)")))
		return true;
	return text_digits(word) == 4 && ascii_is_digit(word.ptr[0]) &&
	    word.len <= strlen("2020ab)") &&
	    (word.ptr[0] == '1' || word.ptr[1] == '0') && word.ptr[0] <= '2';
}

static bool
is_name(struct str word)
{
	struct str rest = word;
	int32_t c;

	scan_while(&rest, "({");
	if (!str_take_ci(&rest, "d'") && !str_take_ci(&rest, "d\u2019"))
		str_take_ci(&rest, "al-");

	/* These words start a later part of a reference, or a sentence. */
	if (rest.len == 0 || text_digits(word) > 0 || text_has(word, "/") ||
	    text_has(word, "\u201d") ||
	    scan_is_in(word.ptr[word.len - 1], "?!\"") ||
	    str_is_among(word,
		"accessed available doi figure in isbn issn retrieved section table url we"))
		return false;
	c = text_next(&rest);

	/* A command may be an accent, unless it starts a title's italics. */
	if (c == '\\')
		return !str_is_among(
		    scan_letters(&rest, ""), "em emph it sl textit");
	return c > 0 &&
	    (utf8proc_isupper(c) ||
		utf8proc_category(c) == UTF8PROC_CATEGORY_LO);
}

static enum token_kind
word_classify(struct str word)
{
	if (word.ptr[0] != 'A' && str_is_among(word, "and & \\& und"))
		return TOKEN_AND;
	if (str_is(word, "others") || str_ends_ci(word, ".others"))
		return TOKEN_OTHERS;
	if (is_year(word))
		return TOKEN_YEAR;
	if (word.ptr[0] >= 'a' && str_is_among(word, "for of on the"))
		return TOKEN_CONNECTOR;
	if (is_name(word))
		return TOKEN_NAME;
	return str_is_among(word,
		   "al bin da de del della den der di dos du el la le ten ter van von zu")
	    ? TOKEN_PARTICLE
	    : TOKEN_OTHER;
}

/* Removes a word, with its second half if a line's end divides it. */
static struct str
word_take(struct str *s)
{
	struct str word, rest;

	do
		scan_while(s, " ~\t\n{*");
	while (str_take_ci(s, "\u00a0") || str_take_ci(s, "\\sc ") ||
	    str_take_ci(s, "\\textsc{"));
	rest = str_limit(*s, WORD_BYTES);
	word = scan_until(&rest, " ~\t\n");
	while ((str_ends_ci(word, "-") && str_starts(rest, STR("\n"))) ||
	    (str_ends_ci(word, "\\") && rest.len > 0)) {
		word.len += scan_count(&rest, 1).len;
		word.len += scan_until(&rest, " ~\t\n").len;
	}
	*s = str_skip(*s, word.len);
	return word;
}

static struct token
token_take(struct str *s)
{
	struct token t = { .word = word_take(s) };
	struct str rest = *s;
	bool others = str_is(t.word, "et");

	/* "et" without "al." is the French "and". */
	if (others && !str_starts(word_take(&rest), STR("al")))
		return (struct token){ .kind = TOKEN_AND };
	if (others)
		t.word = word_take(s);
	while (
	    t.word.len > 0 && scan_is_in(t.word.ptr[t.word.len - 1], ",;:}*"))
		if (scan_is_in(t.word.ptr[--t.word.len], ",;:"))
			t.stop = t.word.ptr[t.word.len];
	if (others) {
		t.kind = TOKEN_OTHERS;
	} else if (is_initials(t.word, &t.dotted)) {
		t.kind = TOKEN_INITIALS;
	} else {
		if (scan_suffix(&t.word, ".") && t.stop == 0)
			t.stop = '.';
		t.kind = t.word.len > 0 ? word_classify(t.word) : TOKEN_OTHER;
	}
	return t;
}

/* What lies between two commas: a name, or one half of "Ash, A.". */
struct part {
	unsigned names, initials, words;
	bool dotted;       /* it has initials with full stops */
	bool dotted_later; /* they come after a name */
	bool joined;       /* it starts with "and" */
	bool connected;    /* it has "of" or the like */
	bool collective;   /* or "Collaboration" */
	char stop;         /* the punctuation that ends it; '&' for "and" */
	const char *end;   /* of its last word */
};

static struct part
part_take(struct str *s, bool after_surname)
{
	struct part p = { .end = s->ptr };

	while (p.stop == 0 && p.words < NAME_WORDS) {
		struct str rest = *s;
		struct token t = token_take(&rest);

		if (t.kind == TOKEN_AND) {
			*s = rest;
			p.stop = p.words > 0 ? '&' : 0;
			p.joined |= p.words == 0;
			continue;
		}
		/* Before a surname, "MIT" is a word. */
		if (t.kind == TOKEN_INITIALS && !t.dotted && t.word.len > 2 &&
		    p.words == 0)
			t.kind = TOKEN_NAME;

		/* After "Ash, A. B.", the next word is the title's. */
		if (t.kind == TOKEN_OTHER || t.kind >= TOKEN_OTHERS ||
		    (t.kind == TOKEN_CONNECTOR && p.initials > 0) ||
		    (after_surname && p.names == 0 && p.initials > 0 &&
			t.kind != TOKEN_INITIALS && t.kind != TOKEN_PARTICLE))
			break;
		p.words++;
		p.names += t.kind == TOKEN_NAME;
		p.initials += t.kind == TOKEN_INITIALS;
		p.connected |= t.kind == TOKEN_CONNECTOR;
		p.collective |= str_starts_ci(t.word, "collab") ||
		    str_is_ci(t.word, "consortium") ||
		    str_is_ci(t.word, "team");
		p.dotted |= t.kind == TOKEN_INITIALS && t.dotted;
		p.dotted_later |=
		    t.kind == TOKEN_INITIALS && t.dotted && p.names > 0;
		p.stop = t.stop;
		*s = rest;
		p.end = s->ptr;
	}
	return p;
}

/* Removes the dashes or the rule that stand for the last item's authors. */
static bool
ditto_take(struct str *s)
{
	struct str rest = *s, after;
	bool stopped, dated;
	size_t dashes;

	while (str_take_ci(&rest, "\u2014") || str_take_ci(&rest, "\u2013") ||
	    scan_while(&rest, "-_").len > 0)
		;
	after = rest;
	dashes = s->len - rest.len;
	stopped = scan_while(&after, ".,").len > 0;
	if (!str_starts(after, STR(" ")) && !str_starts(after, STR("\n")))
		return false;
	dated = token_take(&after).kind == TOKEN_YEAR;

	/*
	 * Some styles draw a line, which pdftotext drops.  The reference then
	 * starts with a comma, or with a full stop and a year.
	 */
	if (dashes == 0 ? !stopped || (rest.ptr[0] == '.' && !dated)
			: dashes < strlen("---") || !(stopped || dated))
		return false;
	*s = dashes > 0 ? rest : str_skip(rest, 1);
	return true;
}

/*
 * Removes names for as long as they come, and counts the people.  Returns the
 * last part that belongs to the list.
 */
static struct part
names_take(struct str *s, struct byline *b)
{
	struct part last = { .end = s->ptr };
	struct str rest = *s;
	char stop = 0;
	bool semicolons =
	    false;            /* they part the people: "Ash, Ann; Birch, Bo" */
	unsigned surname = 0; /* the words of the last part, if it may be one */

	for (size_t n = 0;; n++) {
		struct part p = part_take(&rest, surname == 1);
		bool inverted = surname > 0 && p.names == 0 && p.dotted;
		bool given =
		    surname == 1 && p.names > 0 && (n == 1 || semicolons);
		bool person = !p.connected &&
		    (inverted || given ||
			(p.names > 0 && p.names + p.initials > 1));

		/* After "A. Ash,", "Quantum Groups," is likelier a title. */
		bool doubtful = b->initials && p.initials == 0 &&
		    !p.collective && !p.joined && stop != '&' && p.stop != '.';

		if (doubtful && person) {
			/* It counts if more names follow. */
		} else if (person || p.collective || (n == 0 && p.words > 0)) {
			/* "Ash Birch, A." has been counted already. */
			b->people += person && !(inverted && surname > 1);
			b->initials |= person && p.initials > 0;
			b->surname_first |= given || inverted;
			b->certain |= inverted && p.stop != ':';
			last = p;
		} else if (p.words == 0 || surname == 1) {
			break;
		}
		surname =
		    p.stop == ',' && p.initials == 0 && !given ? p.names : 0;
		semicolons |= p.stop == ';';
		if ((stop = p.stop) == 0 || scan_is_in(stop, ".:"))
			break;
	}
	*s = str_skip(*s, (size_t)(last.end - s->ptr));
	return last;
}

struct byline
byline_read(struct str text)
{
	struct str s = str_limit(text, BYLINE_BYTES), rest;
	struct byline b = { .ditto = ditto_take(&s) };
	struct part last = { .stop = '.' };
	struct token next;
	bool others;

	if (b.ditto) {
		b.len = (size_t)(s.ptr - text.ptr);
		scan_while(&s, ".,");
	} else if ((last = names_take(&s, &b)).words == 0) {
		return (struct byline){ 0 };
	}
	rest = s;
	next = token_take(&rest);
	if (next.kind == TOKEN_AND)
		next = token_take(&rest);
	if ((others = next.kind == TOKEN_OTHERS)) {
		s = rest;
		next = token_take(&rest);
	}
	if ((b.people > 0 || b.ditto) &&
	    str_is_among(
		next.word, "ed eds editor editors (ed.) (eds.) (ed) (eds)")) {
		last.stop = '.';
		s = rest;
		next = token_take(&rest);
	}

	/* "NeurIPS 2020" is a venue, but "OpenAI (2020)" a byline. */
	b.dated = next.kind == TOKEN_YEAR &&
	    (b.initials || others || last.collective || last.stop == '.' ||
		b.people > 1 || next.word.ptr[0] == '(');
	b.certain |= b.ditto ||
	    (others && (b.people > 0 || last.stop == ',')) ||
	    (b.initials && b.people > 1) ||
	    (b.people > 2 && (last.stop == '.' || b.surname_first)) ||
	    (b.people > 1 && b.dated && b.surname_first) ||
	    (last.collective && (b.dated || last.stop != 0));

	/* Any capitalised words could be names, so they must end as names do.
	 */
	if (!b.certain && !b.dated && last.stop != '.' &&
	    !(last.initials > 0 && b.people > 0 &&
		(last.dotted_later || last.stop != 0)) &&
	    !(b.people > 1 && last.stop != 0))
		return (struct byline){ 0 };
	if (!b.ditto)
		b.len = (size_t)(s.ptr - text.ptr);
	b.dated_len = b.dated ? (size_t)(rest.ptr - text.ptr) : b.len;
	return b;
}
