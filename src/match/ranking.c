/* The former interface, kept until its callers use match/judge.h. */

#include "match/ranking.h"

static struct work
work_make(struct str arxiv, struct str title, struct str authors)
{
	struct work work = { .described_by = DESCRIBED_BY_ARXIV,
		.arxiv = arxiv,
		.title = title,
		.authors = authors };
	size_t at = str_find_byte(arxiv, '/');
	uint64_t year;

	at = at < arxiv.len ? at + 1 : 0;
	if (arxiv.len > at + 2 &&
	    str_to_uint(str_make(arxiv.ptr + at, 2), 99, &year))
		work.year = (unsigned)year + (year > 90 ? 1900 : 2000);
	return work;
}

static struct judgement
judge_by(
    const struct reference *reference, struct str title, struct str authors)
{
	struct work work = work_make(STR("-"), title, authors);

	return judge(reference, &work);
}

enum title_evidence
title_compare(struct str a, struct str b)
{
	return judge_by(&(struct reference){ .title = a }, b, STR_NONE).title;
}

unsigned
title_similarity(struct str a, struct str b)
{
	return judge_by(&(struct reference){ .title = a }, b, STR_NONE)
	    .similarity;
}

enum authors_likeness
reference_compare_authors(
    const struct reference *reference, struct str title, struct str authors)
{
	enum people_evidence people =
	    judge_by(reference, title, authors).people;

	return people <= PEOPLE_ADDED ? AUTHORS_DISAGREE
	    : people >= PEOPLE_MOST   ? AUTHORS_AGREE
				      : AUTHORS_DOUBTFUL;
}

enum authors_likeness
authors_compare(struct str cited, struct str known)
{
	return reference_compare_authors(
	    &(struct reference){ .authors = cited }, STR_NONE, known);
}

void
ranking_add(struct ranking *ranking, const struct reference *reference,
    const struct candidate *candidate)
{
	struct work work =
	    work_make(candidate->arxiv, candidate->title, candidate->authors);

	if (candidate->is_signed)
		work.described_by = DESCRIBED_BY_RECORD;
	if (work.arxiv.len > 0)
		ranking_offer(ranking, reference, &work);
}

bool
reference_fits(
    const struct reference *reference, struct str title, struct str authors)
{
	return judge_by(reference, title, authors).likeness == LIKENESS_SAME;
}

bool
title_fits(const struct reference *reference, struct str title)
{
	return judge_by(reference, title, STR_NONE).title >= TITLE_CONTAINED;
}

bool
title_differs(const struct reference *reference, struct str title)
{
	return !title_fits(reference, title) &&
	    reference_title(reference).len > 0;
}

size_t
reference_titles(
    const struct reference *reference, struct str *titles, size_t most)
{
	struct str title = reference_title(reference);

	if (title.len == 0 || most == 0)
		return 0;
	titles[0] = title;
	return 1;
}
