/* Which addresses count as public.  These are strings: no socket is opened. */
#include "net/url.h"
#include "unit.h"

/* Checks each word of list. */
static void
list_check(bool (*classify)(const char *), const char *list, bool want)
{
	struct str rest = str_from(list), word;

	while (str_next_word(&rest, &word)) {
		char *text = str_dup(word);
		bool got = classify(text);

		free(text);
		if (got != want)
			fail_msg("%.*s: wanted %d", STR_ARG(word), want);
	}
}

static void
test_both_ends_of_each_special_range(void **state)
{
	(void)state;
	list_check(address_is_public,
	    "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 "
	    "100.64.0.0 100.127.255.255 127.0.0.0 127.255.255.255 "
	    "169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 "
	    "192.0.0.0 192.0.0.255 192.0.2.0 192.0.2.255 "
	    "192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255 "
	    "198.51.100.0 198.51.100.255 203.0.113.0 203.0.113.255 "
	    "224.0.0.0 255.255.255.255",
	    false);
}

static void
test_their_neighbours_are_public(void **state)
{
	(void)state;
	list_check(address_is_public,
	    "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 "
	    "126.255.255.255 128.0.0.0 169.253.255.255 169.255.0.0 "
	    "172.15.255.255 172.32.0.0 192.0.1.0 192.0.3.0 "
	    "192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 "
	    "198.51.101.0 203.0.114.0 223.255.255.255",
	    true);
}

static void
test_ipv6(void **state)
{
	(void)state;
	list_check(address_is_public,
	    ":: ::1 [::1] fe80::1%eth0 [fe80::1%25eth0] fc00:: fdff::1 fec0::1 "
	    "ff02::1 100::1 1fff::1 4000:: 2001::1 2001:DB8::1 64:ff9b:1::1",
	    false);
	list_check(address_is_public, "2400::1 [2A00::1] 2001:db9::", true);
}

static void
test_a_wrapped_ipv4_address_decides(void **state)
{
	(void)state;
	list_check(address_is_public,
	    "::ffff:127.0.0.1 ::ffff:a00:1 64:ff9b::192.168.0.1 2002:7f00:1:: "
	    "::127.0.0.1 ::ffff:0:127.0.0.1",
	    false);
	list_check(address_is_public,
	    "::ffff:11.0.0.0 64:ff9b::11.0.0.0 2002:b00::", true);
}

static void
test_what_is_no_address_is_not_public(void **state)
{
	(void)state;
	assert_false(address_is_public(""));
	list_check(address_is_public,
	    "[ [] % a.invalid 11.0.0 11.0.0.256 11.0.0.0.0 184549376 2400:::1 "
	    "2400:0000:0000:0000:0000:0000:0000:0000:0000:0000:0000:0001",
	    false);
}

static void
test_hosts(void **state)
{
	(void)state;
	assert_true(host_is_private(""));
	list_check(host_is_private,
	    "localhost LOCALHOST. a.localhost 127.0.0.1 127.0.0.1. [::1] "
	    "127.1 0177.0.0.1 0x7f.0.0.0x1 2130706433",
	    true);
	list_check(host_is_private,
	    "a.invalid a.invalid. localhost.invalid 1.invalid 11.0.0.0 "
	    "[2400::]",
	    false);
}

static const struct CMUnitTest tests[] = {
	cmocka_unit_test(test_both_ends_of_each_special_range),
	cmocka_unit_test(test_their_neighbours_are_public),
	cmocka_unit_test(test_ipv6),
	cmocka_unit_test(test_a_wrapped_ipv4_address_decides),
	cmocka_unit_test(test_what_is_no_address_is_not_public),
	cmocka_unit_test(test_hosts),
};

SUITE(address, tests);
