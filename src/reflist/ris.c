/* RIS: tagged lines.  A record has one TY, mostly first, and ends with ER. */

#include "base/text.h"
#include "reflist/format.h"

static const struct {
	const char *tags;
	enum role role;
} tag_roles[] = {
	{ "DO DI", ROLE_DOI },
	{ "UR LK L1 L2 L3", ROLE_LINK },
	{ "JO JF JA J1 J2 T2 BT", ROLE_JOURNAL },
	{ "PB", ROLE_PUBLISHER },
	{ "VL", ROLE_VOLUME },
	{ "IS", ROLE_ISSUE },
	{ "SP", ROLE_PAGES },
	{ "DB AN M1 M3", ROLE_VENUE },
	{ "N1 C1", ROLE_NOTE },
	{ "AV C2 C3 C4 C5 C6 C7 C8 CN L4 M2 SN U1 U2 U3 U4 U5", ROLE_OTHER },
	{ "TI T1", ROLE_TITLE },
	{ "AU A1", ROLE_AUTHORS },
	{ "ED A2", ROLE_EDITORS },
	{ "TY", ROLE_TYPE },
	{ "PY Y1 DA", ROLE_YEAR },
};

struct ris {
	bool open;       /* a record has begun */
	bool typed;      /* it has had its TY */
	bool paused;     /* the last line was blank */
	bool type_first; /* the last record began with its TY */
	bool trailing;   /* what is open came straight after such a record */
	char tag[3]; /* of the field in value, which more lines may continue */
	struct buf value;
	size_t size; /* of the record so far */
};

/* Splits a line such as "TI  - Title". */
static bool
line_split(struct str line, struct str *tag, struct str *value)
{
	line = str_trim(text_skip_bom(line));
	if (str_is(line, "ER") || str_is(line, "ER-"))
		line = STR("ER  -");
	if (line.len < 4 || line.ptr[0] < 'A' || line.ptr[0] > 'Z' ||
	    !ascii_is_alnum(line.ptr[1]) ||
	    line.ptr[1] != ascii_upper(line.ptr[1]) ||
	    !ascii_is_space(line.ptr[2]))
		return false;
	*tag = str_head(line, 2);
	*value = str_trim(str_skip(line, 2));
	return str_take_ci(value, "-");
}

bool
ris_is_line(struct str line)
{
	struct str tag, value;

	return line_split(line, &tag, &value) &&
	    (str_is(tag, "TY") ||
		(str_is(tag, "ER") && str_find_byte(line, '-') < line.len));
}

static bool
ris_opens(struct str line)
{
	struct str tag, value;

	return line_split(line, &tag, &value) && str_is(tag, "TY");
}

static void
field_close(struct ris *ris, struct fields *fields)
{
	struct str tag = str_from(ris->tag), value = buf_str(&ris->value);

	if (str_is(tag, "ID") && fields->key.len == 0)
		text_collapse(&fields->key, value);
	if (str_is(tag, "EP") && fields->said[ROLE_PAGES].len > 0) {
		buf_add(&fields->said[ROLE_PAGES], STR("--"));
		text_collapse(&fields->said[ROLE_PAGES], value);
	}
	for (size_t i = 0; i < COUNT(tag_roles) && tag.len > 0; i++)
		if (strstr(tag_roles[i].tags, ris->tag) != NULL)
			fields_offer(fields, tag, tag_roles[i].role, value);
	ris->tag[0] = '\0';
	ris->value.len = 0;
}

static enum reader_result
record_close(struct ris *ris, struct fields *fields, struct reference *entry)
{
	field_close(ris, fields);
	ris->open = false;
	if (ris->size > LIMIT_ENTRY_BYTES)
		return fields_fail_large(fields, entry);
	return fields_finish(fields, entry);
}

/* Takes in one line.  Says whether it ends a record. */
static bool
line_add(struct ris *ris, struct reflist *r, struct window line)
{
	struct str tag, value;

	if (!line_split(line.text, &tag, &value)) {
		value = line.text;
	} else if (str_is(tag, "ER")) {
		return ris->open;
	} else {
		if (!ris->open) {
			fields_start(&r->fields, r->feed.line, line.text);
			ris->open = true;
			ris->size = 0;
			ris->typed = false;
			ris->trailing = ris->type_first && !ris->paused;
			ris->type_first = str_is(tag, "TY");
		}
		ris->typed |= str_is(tag, "TY");
		field_close(ris, &r->fields);
		memcpy(ris->tag, tag.ptr, tag.len);
	}
	if (ris->open && ris->size <= LIMIT_ENTRY_BYTES) {
		ris->size += line.edge == EDGE_LIMIT ? LIMIT_ENTRY_BYTES + 1
						     : line.text.len + 1;
		buf_add(&ris->value, value);
		buf_add_byte(&ris->value, '\n');
	}
	return false;
}

/* Ends tags that belong to no record.  Says whether they make an entry. */
static bool
strays_close(struct ris *ris, struct fields *fields, struct reference *entry)
{
	record_close(ris, fields, entry);
	return entry->kind != REFERENCE_NO_IDENTIFIER || entry->title.len > 0;
}

static enum reader_result
ris_next(struct reflist *r, struct reference *entry)
{
	struct ris *ris = r->state;

	for (;;) {
		struct window line = feed_line(&r->feed, LIMIT_ENTRY_BYTES);
		unsigned long number = r->feed.line;
		bool ended;

		if (line.edge == EDGE_OPEN)
			break;
		if (ris->open && ris_opens(line.text)) {
			if (ris->typed)
				return record_close(ris, &r->fields, entry);
			if ((ris->paused || ris->trailing) &&
			    strays_close(ris, &r->fields, entry))
				return READER_ENTRY;
		}
		ended = line_add(ris, r, line);
		ris->paused = str_trim(line.text).len == 0;
		feed_take_line(&r->feed, line);
		if (ended)
			return record_close(ris, &r->fields, entry);
		if (!ris->open && reading_pass(r, line.text, number, entry))
			return READER_ENTRY;
	}
	if (!ris->open || !feed_is_spent(&r->feed) ||
	    (!strays_close(ris, &r->fields, entry) && !ris->typed))
		return READER_HUNGRY;
	if (!ris->typed)
		return READER_ENTRY;
	return fields_fail(&r->fields, entry,
	    "the file ends before this record's \"ER  -\" line; was it cut short?");
}

static void
ris_release(void *state)
{
	buf_free(&((struct ris *)state)->value);
}

const struct format format_ris = { sizeof(struct ris), ris_next, ris_release };
