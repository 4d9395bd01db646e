/* pith keys: lists the trusted keys. */

#include "cli/command.h"
#include "cli/output.h"
#include "cli/row.h"

static int
run(const struct call *call)
{
	const struct keyring *ring = &call->settings->keys;

	for (const struct key *key = ring->keys; key < ring->keys + ring->count;
	     key++) {
		char hex[FINGERPRINT_HEX_SIZE], base64[KEY_BASE64_SIZE];
		bool pinned = fingerprint_is_pinned(key->fingerprint);

		fingerprint_hex(key->fingerprint, hex);
		key_base64(key, base64);
		if (call->settings->json) {
			struct json_writer *json = row_begin();

			json_put_cstr(json, "fingerprint", hex);
			json_put_cstr(json, "public_key_b64", base64);
			json_put_bool(json, "pinned", pinned);
			json_put_cstr(
			    json, "key_id", pinned ? PINNED_KEY_ID : NULL);
			row_close();
		} else {
			buf_printf(&out, "%s  %s  %s\n", hex, base64,
			    pinned ? "pinned (" PINNED_KEY_ID ")"
				   : "added by you");
		}
	}
	return 0;
}

const struct command command_keys = {
	.name = "keys",
	.arguments = "",
	.summary = "list the keys that are trusted",
	.examples = "keys",
	.run = run,
};
