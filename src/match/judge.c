/*
 * Weighs five kinds of evidence that a reference means a work:
 *
 *		agrees if			contradicts if
 *	title	it is the same, perhaps less	it is unrelated, or belongs to
 *		a subtitle or a tag		another work of a series
 *	people	most cited are the work's	a good part of them are not
 *	place	its DOI, or volume and page
 *	year					it is long before the work's
 *	type					only one of the two is a paper
 *
 * A good signature on the wrong paper is the worst of all results, so anything
 * short of two agreements and no contradiction is at most a suggestion.
 */

#include "base/scan.h"
#include "match/private.h"

/* A paper may be posted this many years before or after it is published. */
#define YEARS_APART 4

/*
 * Counts of topical words.  A title with fewer than the first is generic, like
 * "Introduction"; one with the second is unlikely to be used twice by chance.
 */
#define SPECIFIC_TITLE 2
#define DISTINCTIVE_TITLE 3

/* How far before a page its volume may stand: an issue and a year intervene. */
#define VOLUME_REACH 3

/* Parts of a score, which starts from the titles' similarity. */
#define SCORE_SAME_WORK 1000U
#define SCORE_SAME_TITLE 40U
#define SCORE_AGREEMENT 30U

/*
 * The least similarity of a suggestion.  People write many papers on one
 * subject, so even the right authors do not make a distant title likely.
 */
static const unsigned least_similarity[] = { [PEOPLE_OTHER] = 90,
	[PEOPLE_ADDED] = 75,
	[PEOPLE_DOUBTFUL] = 75,
	[PEOPLE_UNKNOWN] = 70,
	[PEOPLE_MOST] = 60,
	[PEOPLE_ALL] = 60 };

struct work
work_from(const struct record *record, const struct paper *paper)
{
	struct work work = { .described_by = DESCRIBED_BY_ARXIV };

	if (paper != NULL) {
		work.arxiv = paper->id;
		work.authors = paper->authors;
		work.dois = paper->dois;
		work.journal_ref =
		    paper->detailed ? paper->journal_ref : STR_NONE;
		work.year = paper->year;
		/* Titles change, so it must describe the same version. */
		if (record == NULL ||
		    memcmp(&paper->digest, &record->digest, NUMBER_BYTES) == 0)
			work.title = paper->title;
	}
	if (record == NULL)
		return work;
	work.arxiv = record_arxiv_id(record);
	work.year = record->year;
	if (record->title.len > 0)
		work.title = record->title;
	if (record->authors.len > 0)
		work.authors = record->authors;
	if (record->authors.len > 0 || paper == NULL)
		work.described_by = DESCRIBED_BY_RECORD;
	work.signed_dois = record->dois;
	if (work.dois.len == 0)
		work.dois = record->dois;
	return work;
}

void
work_copy(struct work *to, const struct work *from, struct buf *storage)
{
	struct str *strings[] = { &to->arxiv, &to->title, &to->authors,
		&to->editors, &to->dois, &to->signed_dois, &to->journal_ref,
		&to->container, &to->volume, &to->issue, &to->pages,
		&to->publisher };

	*to = *from;
	buf_keep_all(storage, strings, COUNT(strings));
}

static struct str
first_doi(const struct work *work)
{
	struct str dois = work->dois, doi = STR("");

	str_next_word(&dois, &doi);
	return doi;
}

void
work_cite(struct reference *reference, const struct work *work)
{
	struct str doi = first_doi(work);

	*reference = (struct reference){ .kind = REFERENCE_NO_IDENTIFIER,
		.input = work->title,
		.title = work->title,
		.authors = work->authors,
		.editors = work->editors,
		.type = work->type,
		.container = work->container,
		.volume = work->volume,
		.issue = work->issue,
		.pages = work->pages,
		.publisher = work->publisher,
		.year = work->year };
	if (doi.len > 0 && doi.len <= LIMIT_ALIAS_BYTES) {
		reference->kind = REFERENCE_ALIAS;
		alias_set(&reference->alias, ALIAS_DOI, doi);
	}
}

static bool
is_running_text(const struct reference *reference)
{
	return str_trim(reference->title).len == 0 && reference->text.len > 0;
}

struct str
reference_title(const struct reference *reference)
{
	if (str_trim(reference->title).len > 0)
		return reference->title;
	return is_running_text(reference) && !reference->is_mention
	    ? passage_guess_title(reference->text)
	    : STR_NONE;
}

static bool
work_lists(const struct work *work, const struct alias *alias)
{
	struct str lists[] = { work->dois, work->signed_dois }, doi;

	for (size_t i = 0; i < COUNT(lists) && alias->kind == ALIAS_DOI; i++)
		while (str_next_word(&lists[i], &doi))
			if (str_is_ci(doi, alias->value))
				return true;
	return false;
}

static bool
doi_agrees(const struct reference *reference, const struct work *work)
{
	struct str ids = reference->ids, field;
	struct alias alias;

	if (reference->kind == REFERENCE_ALIAS &&
	    work_lists(work, &reference->alias))
		return true;
	while (work->dois.len > 0 && reference_next_id(&ids, &field, &alias))
		if (work_lists(work, &alias))
			return true;
	return false;
}

/*
 * The last few numbers read from a text, the latest first and 0 where there is
 * none.  Every style of citation, and most DOIs, put the volume shortly before
 * the page, so the numbers can be compared without knowing the style.
 */
struct numbers {
	uint64_t last[1 + VOLUME_REACH];
	char sections[1 + VOLUME_REACH]; /* the section_of each */
	uint64_t year; /* the one near cited_year, or else the latest */
	unsigned cited_year;
};

/* A paper is often online one year, and in print the next. */
static bool
years_are_near(uint64_t a, uint64_t b)
{
	return a != 0 && a + 1 >= b && a <= b + 1;
}

/*
 * The sections of a journal, such as Phys. Rev. B and D, share volume numbers
 * and years.  Gives the letter that ends the text before a volume, or NUL.
 */
static char
section_of(struct str before, bool is_doi)
{
	while (before.len > 0 && !ascii_is_alpha(before.ptr[before.len - 1]))
		before.len--;
	if (before.len == 0 ||
	    !scan_is_in(before.ptr[before.len - 1], is_doi ? "abcde" : "ABCDE"))
		return '\0';
	return ascii_upper(before.ptr[before.len - 1]);
}

/* Reads the next number.  Except in a DOI, the end of a range is skipped. */
static bool
numbers_next(struct numbers *numbers, struct str *text, bool is_doi)
{
	struct str before = scan_until(text, "0123456789"), digits, rest;
	uint64_t number = 0;

	if (text->len == 0)
		return false;
	digits = scan_digits(text);
	str_to_uint(digits, UINT32_MAX, &number);
	rest = *text;
	if (!is_doi &&
	    (scan_while(&rest, "-").len > 0 || str_take_ci(&rest, "\u2013"))) {
		scan_letters(&rest, "");
		scan_digits(&rest);
		*text = rest;
	}
	memmove(&numbers->last[1], &numbers->last[0],
	    VOLUME_REACH * sizeof(number));
	memmove(&numbers->sections[1], &numbers->sections[0], VOLUME_REACH);
	numbers->last[0] = number;
	numbers->sections[0] = section_of(before, is_doi);
	if (digits.len == strlen("2020") && number >= FIRST_YEAR &&
	    number <= LAST_YEAR &&
	    !years_are_near(numbers->year, numbers->cited_year))
		numbers->year = number;
	return true;
}

/* Whether both end in one page, and have one volume shortly before it. */
static bool
numbers_agree(const struct numbers *cited, const struct numbers *known)
{
	unsigned year = known->cited_year;

	if (cited->last[0] == 0 || cited->last[0] != known->last[0])
		return false;
	/* Some DOIs have no volume, but a year and a long article number. */
	if (cited->last[0] > 99999 && years_are_near(known->year, year))
		return true;
	for (size_t i = 1; i <= VOLUME_REACH; i++) {
		uint64_t volume = cited->last[i];

		/*
		 * JHEP and JCAP number volumes by month: October 2014 is 10 or
		 * 1410.  A month counts only if the years agree.
		 */
		if (volume > 100 && volume / 100 == known->year % 100 &&
		    volume % 100 <= 12)
			volume %= 100;
		if (volume == 0 || volume == known->year ||
		    (volume <= 12 && year != 0 && known->year != 0 &&
			year != known->year))
			continue;
		for (size_t k = 1; k <= VOLUME_REACH; k++)
			if (volume == known->last[k] &&
			    (cited->sections[i] == '\0' ||
				known->sections[k] == '\0' ||
				cited->sections[i] == known->sections[k]))
				return true;
	}
	return false;
}

/* Whether what precedes the next number may stand between volume and page. */
static bool
gap_is_plain(struct str text)
{
	struct str gap = scan_until(&text, "0123456789"), word;

	while (gap.len > 0) {
		bool is_command = gap.ptr[0] == '\\';

		gap = str_skip(gap, !ascii_is_alpha(gap.ptr[0]));
		word = scan_letters(&gap, "");
		if (!is_command && word.len > 1 &&
		    !str_is_among(word,
			"art article id issue no nr number page pages pp"))
			return false;
	}
	return true;
}

/* Whether text has the volume and page that place ends in. */
static bool
page_occurs(struct str text, unsigned year, struct str place, bool is_doi)
{
	struct numbers known = { .cited_year = year }, before = known,
		       cited = { 0 };

	for (struct numbers read = known; numbers_next(&read, &place, is_doi);
	     known = read)
		before = known;
	/* The year may come after the page. */
	if (known.last[0] == known.year &&
	    (year == 0 || years_are_near(known.year, year))) {
		before.year = known.year;
		known = before;
	}
	while (known.last[1] != 0) {
		if (!gap_is_plain(text))
			memset(cited.last, 0, sizeof(cited.last));
		if (!numbers_next(&cited, &text, false))
			break;
		/* Not the 2 of "2nd". */
		if (scan_letters(&text, "").len < 2 &&
		    numbers_agree(&cited, &known))
			return true;
	}
	return false;
}

/* Writes marked fields as running text would have them. */
static void
place_write(
    struct buf *out, struct str container, struct str volume, struct str pages)
{
	char section = section_of(container, false);

	buf_printf(out, "%c %.*s %.*s", section != '\0' ? section : ' ',
	    STR_ARG(volume), STR_ARG(pages));
}

static bool
page_agrees(
    const struct reference *reference, unsigned year, const struct work *work)
{
	struct buf cited = { 0 }, known = { 0 };
	struct str text, dois = work->dois, doi;
	bool agrees;

	/* Every journal has a volume 7, page 100, each in its own year. */
	if (year != 0 && work->year != 0 &&
	    (work->arxiv.len == 0 ? !years_are_near(year, work->year)
				  : year + YEARS_APART < work->year ||
			work->year + YEARS_APART < year))
		return false;

	place_write(
	    &cited, reference->container, reference->volume, reference->pages);
	place_write(&known, work->container, work->volume, work->pages);
	text = is_running_text(reference) && !reference->is_mention
	    ? reference->text
	    : buf_str(&cited);
	agrees = page_occurs(text, year, buf_str(&known), false) ||
	    page_occurs(text, year, work->journal_ref, false);
	while (!agrees && str_next_word(&dois, &doi)) {
		str_cut(&doi, '/');
		agrees = page_occurs(text, year, doi, true);
	}
	buf_free(&cited);
	buf_free(&known);
	return agrees;
}

static enum place_evidence
place_compare(const struct judgement *j, const struct reference *reference,
    const struct work *work)
{
	enum place_evidence place = doi_agrees(reference, work) ? PLACE_DOI
	    : page_agrees(reference, j->cited_year, work)       ? PLACE_PAGE
								: PLACE_UNKNOWN;

	/* On arXiv, a comment often lists the place of its subject. */
	if (place != PLACE_UNKNOWN && work->arxiv.len > 0 &&
	    j->title < TITLE_REWORDED && title_is_comment(work->title))
		return PLACE_UNKNOWN;
	return place;
}

static struct people_match
words_compare(struct judgement *j, const struct reference *reference,
    const struct work *work)
{
	struct str cited = reference->authors.len > 0 ? reference->authors
						      : reference->editors;
	struct str known =
	    work->authors.len > 0 ? work->authors : work->editors;
	struct people_match people = { PEOPLE_UNKNOWN, false };

	if (is_running_text(reference)) {
		people = passage_compare(j, reference, work->title, known);
	} else if (str_trim(reference->title).len > 0) {
		title_weigh(j, reference->title, work->title);
		/* Catalogs often leave a subtitle out, but arXiv does not. */
		if (j->title == TITLE_CONTAINED)
			j->title = work->arxiv.len == 0 ? TITLE_SHORTENED
							: TITLE_REWORDED;
	}
	if (cited.len > 0 && known.len > 0)
		people = people_compare(cited, PEOPLE_COMPARED, known);
	/* Publishers used to deposit only the first author. */
	if (people.evidence == PEOPLE_ADDED && work->arxiv.len == 0 &&
	    str_find(known, STR(" and ")) == known.len)
		people.evidence = PEOPLE_MOST;
	return people;
}

static bool
is_paper(enum work_type type)
{
	return type != WORK_SOFTWARE && type != WORK_DATASET &&
	    type != WORK_WEB_PAGE && type != WORK_EDITED_BOOK;
}

static bool
is_monograph(const struct reference *reference)
{
	return reference->type == WORK_BOOK || reference->type == WORK_THESIS;
}

static bool
types_differ(const struct reference *reference, const struct work *work)
{
	/* Preprints are cited as @online too, but with no address. */
	if (reference->type == work->type ||
	    (reference->type == WORK_WEB_PAGE && !reference->has_link))
		return false;
	return !is_paper(reference->type) ||
	    (reference->type != WORK_UNKNOWN && !is_paper(work->type));
}

/* Whether some evidence contradicts, and no other outweighs it. */
static bool
is_contradicted(const struct judgement *j, bool distinctive)
{
	bool by_doi = j->place == PLACE_DOI, by_all = j->people == PEOPLE_ALL;

	/* A paper may get a new title in print, or be posted years after. */
	return j->title == TITLE_OF_SERIES || j->people <= PEOPLE_ADDED ||
	    (j->title == TITLE_UNRELATED && !(by_doi && by_all)) ||
	    (j->too_early && !by_doi && !(distinctive && by_all)) ||
	    (j->other_type && !by_doi);
}

/* Whether what agrees is enough, given that nothing contradicts. */
static bool
is_confirmed(const struct judgement *j, const struct reference *reference,
    size_t topical, bool is_slight)
{
	bool whole = j->title == TITLE_SAME;

	if (j->agreements >= 2 && j->place != PLACE_UNKNOWN)
		return true;
	/*
	 * A thesis is often named for one of its papers, and a book for a
	 * field, so such a title counts only with all of the work's authors.
	 */
	if (j->place == PLACE_UNKNOWN && is_monograph(reference) &&
	    (j->people != PEOPLE_ALL ||
		(is_slight && reference->type == WORK_BOOK)))
		return false;
	/*
	 * One surname and initial is weak evidence, and so is a shortened
	 * title. Each weakness asks for more topical words in the title.
	 */
	if (j->agreements >= 2 && is_slight)
		return topical >= (whole ? SPECIFIC_TITLE : DISTINCTIVE_TITLE);
	if (j->agreements >= 2)
		return whole || topical >= SPECIFIC_TITLE;
	/* One agreement will do only where there is nothing else to compare. */
	if (j->people != PEOPLE_UNKNOWN)
		return false;
	if (j->title <= TITLE_NOT_KNOWN)
		return j->place == PLACE_DOI;
	/* A link beside a bare title may lead to a web page of that name. */
	return whole && !reference->has_link &&
	    (topical >= SPECIFIC_TITLE || reference->kind == REFERENCE_TITLE);
}

static bool
is_worth_suggesting(const struct judgement *j)
{
	if (j->place != PLACE_UNKNOWN && j->people > PEOPLE_OTHER)
		return true;
	if ((j->too_early || j->other_type) && j->people < PEOPLE_MOST)
		return false;
	return j->similarity >= least_similarity[j->people];
}

struct judgement
judge(const struct reference *reference, const struct work *work)
{
	struct judgement j = { .cited_year = reference->year };
	struct people_match people = words_compare(&j, reference, work);
	bool title_agrees = j.title >= TITLE_SHORTENED;
	size_t topical = title_agrees ? title_count_topical(j.cited_title) : 0;
	bool distinctive = topical >= DISTINCTIVE_TITLE;

	j.people = people.evidence;
	j.place = place_compare(&j, reference, work);
	j.too_early =
	    j.cited_year != 0 && j.cited_year + YEARS_APART < work->year;
	j.other_type = types_differ(reference, work);
	j.agreements = (unsigned)title_agrees + (j.people >= PEOPLE_MOST) +
	    (j.place != PLACE_UNKNOWN);
	j.named_by_doi = j.place == PLACE_DOI;
	/* Books and theses share their titles with papers by others. */
	j.misattributed = j.title == TITLE_SAME && distinctive &&
	    !is_monograph(reference) && j.people <= PEOPLE_ADDED &&
	    !j.too_early && !j.other_type;
	if (!is_contradicted(&j, distinctive) &&
	    is_confirmed(&j, reference, topical, people.is_slight))
		j.likeness = LIKENESS_SAME;
	else if (is_worth_suggesting(&j))
		j.likeness = LIKENESS_SIMILAR;
	j.score = j.similarity + SCORE_SAME_TITLE * (j.title == TITLE_SAME) +
	    SCORE_AGREEMENT * (j.agreements - title_agrees) +
	    SCORE_SAME_WORK * (j.likeness == LIKENESS_SAME);
	return j;
}

static void
ranking_remove(struct ranking *ranking, size_t i)
{
	struct ranked *items = ranking->items;

	buf_free(&items[i].storage);
	ranking->count--;
	memmove(
	    &items[i], &items[i + 1], (ranking->count - i) * sizeof(*items));
}

static bool
is_one_work(const struct work *a, const struct work *b)
{
	if (a->arxiv.len > 0 || b->arxiv.len > 0)
		return str_eq(a->arxiv, b->arxiv);
	return a->dois.len > 0 && str_eq(first_doi(a), first_doi(b));
}

/* Of two descriptions of one work, whether the new one should stay. */
static bool
supersedes(const struct ranked *new, const struct ranked *old)
{
	const struct judgement *a = &new->judgement, *b = &old->judgement;

	/*
	 * Prefer the description that lists authors, even if they contradict:
	 * one without them would hide the mismatch.
	 */
	if (a->title == b->title &&
	    (a->people == PEOPLE_UNKNOWN) != (b->people == PEOPLE_UNKNOWN))
		return b->people == PEOPLE_UNKNOWN;
	/* A catalog's word does not stand against arXiv's or the registry's. */
	if ((new->work.described_by == DESCRIBED_BY_CATALOG) !=
		(old->work.described_by == DESCRIBED_BY_CATALOG) &&
	    a->title != TITLE_NOT_KNOWN && b->title != TITLE_NOT_KNOWN)
		return old->work.described_by == DESCRIBED_BY_CATALOG;
	/* Versions of a paper differ, and any of them may be the one cited. */
	return a->score != b->score
	    ? a->score > b->score
	    : new->work.described_by > old->work.described_by;
}

static void
ranking_insert(struct ranking *ranking, struct ranked *item)
{
	struct ranked *items = ranking->items;
	struct work borrowed = item->work;
	size_t at = 0;

	while (at < ranking->count &&
	    items[at].judgement.score >= item->judgement.score)
		at++;
	if (at == LIMIT_SUGGESTIONS)
		return;
	work_copy(&item->work, &borrowed, &item->storage);

	if (ranking->count == LIMIT_SUGGESTIONS)
		ranking_remove(ranking, LIMIT_SUGGESTIONS - 1);
	memmove(&items[at + 1], &items[at],
	    (ranking->count++ - at) * sizeof(*items));
	items[at] = *item;
}

/*
 * Reading lists of authors is most of a judgement's cost, and most of the works
 * that are offered are too unlike the reference for their authors to matter.
 */
static struct judgement
judge_if_near(const struct reference *reference, const struct work *work)
{
	struct work anonymous = *work;
	struct judgement j;

	anonymous.authors = anonymous.editors = STR_NONE;
	j = judge(reference, &anonymous);
	return j.place != PLACE_UNKNOWN ||
		j.similarity >= least_similarity[PEOPLE_ALL]
	    ? judge(reference, work)
	    : j;
}

void
ranking_offer(struct ranking *ranking, const struct reference *reference,
    const struct work *work)
{
	struct ranked item = { .work = *work,
		.judgement = judge_if_near(reference, work) };
	const struct ranked *items = ranking->items;

	for (size_t i = 0; i < ranking->count; i++) {
		if (!is_one_work(work, &items[i].work))
			continue;
		if (!supersedes(&item, &items[i]))
			return;
		ranking_remove(ranking, i);
		break;
	}
	if (item.judgement.likeness != LIKENESS_OTHER)
		ranking_insert(ranking, &item);
	if (ranking->count == 0 || items[0].judgement.likeness != LIKENESS_SAME)
		ranking->outcome = RANKING_NONE;
	else if (ranking->count > 1 &&
	    items[1].judgement.score == items[0].judgement.score)
		ranking->outcome = RANKING_AMBIGUOUS;
	else
		ranking->outcome = RANKING_CERTAIN;
}

void
ranking_free(struct ranking *ranking)
{
	while (ranking->count > 0)
		ranking_remove(ranking, ranking->count - 1);
	ranking->outcome = RANKING_NONE;
}
