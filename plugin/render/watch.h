// A watch table in each format.
#pragma once

#include "engine/watch.h"
#include "render/json.h"
#include "render/table.h"

void ts_watch_text(const ts_page *page, const ts_watch *watch, char radix);
void ts_watch_json(ts_json *json, const ts_watch *watch);
void ts_watch_csv(ts_text *csv, const ts_watch *watch, char radix);
