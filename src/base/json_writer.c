/* The parts of the JSON writer that are not inline. */

#include "base/json_writer.h"

static void
line_start(struct json_writer *json)
{
	buf_printf(json->out, "\n%*s", 2 * (int)json->depth, "");
}

void
json_put_spread_name(struct json_writer *json, const char *name)
{
	if (json->has_value)
		buf_add_byte(json->out, ',');
	if (json->depth > 0 && json->depth <= json->spread)
		line_start(json);
	else if (json->has_value)
		buf_add_byte(json->out, ' ');
	if (name != NULL)
		buf_printf(json->out, "\"%s\": ", name);
	json->has_value = true;
}

static void
level_open(struct json_writer *json, const char *name, char bracket)
{
	json_put_name(json, name);
	buf_add_byte(json->out, bracket);
	json->depth++;
	json->has_value = false;
}

static void
level_close(struct json_writer *json, char bracket)
{
	if (json->depth-- <= json->spread && json->has_value)
		line_start(json);
	buf_add_byte(json->out, bracket);
	json->has_value = json->depth > 0;
}

void
json_open_object(struct json_writer *json, const char *name)
{
	level_open(json, name, '{');
}

void
json_close_object(struct json_writer *json)
{
	level_close(json, '}');
}

void
json_open_array(struct json_writer *json, const char *name)
{
	level_open(json, name, '[');
}

void
json_close_array(struct json_writer *json)
{
	level_close(json, ']');
}
