#include "reflist/decode.h"
#include "base/text.h"

/* How far into a long first line we look for the zero bytes of UTF-16. */
#define PROBE_BYTES 128

#define BYTE_ORDER_MARK 0xfeff
#define REPLACEMENT 0xfffd

static const struct {
	const char *magic, *name;
} binaries[] = {
	{ "PK\3\4", "a zip archive, such as an .xlsx, .ods or .docx file" },
	{ "\xd0\xcf\x11\xe0", "an .xls or .doc file" },
	{ "%PDF-", "a PDF file" },
	{ "{\\rtf", "a rich text file" },
	{ "\x1f\x8b", "compressed with gzip" },
	{ "\x28\xb5\x2f\xfd", "compressed with zstd" },
	{ "\3757zXZ", "compressed with xz" },
	{ "SQLite format 3", "an SQLite database" },
};

/* Bytes 0x80 to 0x9f; the rest of Windows-1252 is Latin-1. */
static const uint16_t windows_1252[] = { 0x20ac, 0x81, 0x201a, 0x192, 0x201e,
	0x2026, 0x2020, 0x2021, 0x2c6, 0x2030, 0x160, 0x2039, 0x152, 0x8d,
	0x17d, 0x8f, 0x90, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013,
	0x2014, 0x2dc, 0x2122, 0x161, 0x203a, 0x153, 0x9d, 0x17e, 0x178 };

/* Never looks past the first line, whose writer may be awaiting an answer. */
static enum encoding
encoding_detect(struct str head, bool last)
{
	const char *p = head.ptr;

	if (str_starts(head, STR("\xff\xfe")))
		return ENCODING_UTF16LE;
	if (str_starts(head, STR("\xfe\xff")))
		return ENCODING_UTF16BE;
	for (size_t i = 1; i < head.len; i++) {
		bool line_end = p[i] == '\n' || p[i] == '\r';

		if (i >= 2 && p[i] == 0 && p[i - 2] == 0 && p[i - 1] != 0 &&
		    (uint8_t)p[i - 1] < 0x80)
			return i % 2 == 1 ? ENCODING_UTF16LE : ENCODING_UTF16BE;
		if (i == PROBE_BYTES || (line_end && (i > 2 || p[i - 1] != 0)))
			return ENCODING_BYTES;
	}
	return last ? ENCODING_BYTES : ENCODING_UNKNOWN;
}

static const char *
binary_name(struct str head)
{
	for (size_t i = 0; i < COUNT(binaries); i++)
		if (str_starts(head, str_from(binaries[i].magic)))
			return binaries[i].name;
	return NULL;
}

static void
char_put(struct decoder *d, int32_t c, struct buf *out)
{
	bool dropped =
	    (c == '\n' && d->after_cr) || (c == BYTE_ORDER_MARK && !d->begun);

	d->begun = true;
	d->after_cr = c == '\r';
	if (!dropped)
		text_add_char(out, c == '\r' ? '\n' : c);
}

/* How many leading bytes are ASCII other than CR. */
static size_t
plain_span(struct str s)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	size_t i = 0;

	for (uint64_t w; i + sizeof(w) <= s.len; i += sizeof(w)) {
		memcpy(&w, s.ptr + i, sizeof(w));
		if ((w | ((w ^ ones * '\r') - ones)) & ones * 0x80)
			break;
	}
	while (i < s.len && (uint8_t)s.ptr[i] < 0x80 && s.ptr[i] != '\r')
		i++;
	return i;
}

/* Whether more bytes could make s into one UTF-8 character. */
static bool
utf8_is_partial(struct str s)
{
	uint8_t lead = (uint8_t)s.ptr[0];

	if (lead < 0xc2 || s.len >= (lead < 0xe0 ? 2U : lead < 0xf0 ? 3U : 4U))
		return false;
	for (size_t i = 1; i < s.len; i++)
		if (((uint8_t)s.ptr[i] & 0xc0) != 0x80)
			return false;
	return true;
}

/* These two return the bytes that must wait for more. */
static struct str
bytes_decode(struct decoder *d, struct str s, bool last, struct buf *out)
{
	while (s.len > 0 && (last || !utf8_is_partial(s))) {
		uint8_t byte = (uint8_t)s.ptr[0];
		int32_t c = text_next(&s);

		if (c < 0)
			c = byte >= 0x80 && byte < 0xa0
			    ? windows_1252[byte - 0x80]
			    : byte;
		char_put(d, c, out);
		if (!d->after_cr) {
			size_t n = plain_span(s);

			buf_add(out, str_head(s, n));
			s = str_skip(s, n);
		}
	}
	return s;
}

static int32_t
utf16_unit(const struct decoder *d, const char *p)
{
	size_t high = d->encoding == ENCODING_UTF16LE;

	return (uint8_t)p[high] << 8 | (uint8_t)p[1 - high];
}

static struct str
utf16_decode(struct decoder *d, struct str s, bool last, struct buf *out)
{
	while (s.len >= 2) {
		int32_t c = utf16_unit(d, s.ptr);
		int32_t next = s.len >= 4 ? utf16_unit(d, s.ptr + 2) : 0;
		bool opens_pair = (c & 0xfc00) == 0xd800;

		if (opens_pair && s.len < 4 && !last)
			break;
		s = str_skip(s, 2);
		if (opens_pair && (next & 0xfc00) == 0xdc00) {
			c = 0x10000 + ((c & 0x3ff) << 10 | (next & 0x3ff));
			s = str_skip(s, 2);
		} else if ((c & 0xf800) == 0xd800) {
			c = REPLACEMENT;
		}
		char_put(d, c, out);
	}
	if (last && s.len == 1) {
		char_put(d, REPLACEMENT, out);
		s = str_skip(s, 1);
	}
	return s;
}

void
decoder_run(struct decoder *d, struct str bytes, bool last, struct buf *out)
{
	bool holding = d->held.len > 0;

	if (holding) {
		buf_add(&d->held, bytes);
		bytes = buf_str(&d->held);
	}
	if (d->encoding == ENCODING_UNKNOWN) {
		d->encoding = encoding_detect(bytes, last);
		d->binary = binary_name(bytes);
	}
	if (d->encoding == ENCODING_BYTES)
		bytes = bytes_decode(d, bytes, last, out);
	else if (d->encoding != ENCODING_UNKNOWN)
		bytes = utf16_decode(d, bytes, last, out);
	if (holding)
		buf_drop(&d->held, d->held.len - bytes.len);
	else
		buf_add(&d->held, bytes);
}

void
decoder_free(struct decoder *decoder)
{
	buf_free(&decoder->held);
}
