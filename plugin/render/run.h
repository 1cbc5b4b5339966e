// How a tile's run ended, in each format.
#pragma once

#include "engine/run.h"
#include "render/json.h"
#include "render/table.h"

void ts_run_text(const ts_page *page, const ts_run_report *report);
void ts_run_json(ts_json *json, const ts_run_report *report);
