// The doctor's checks, as text and as JSON.
#pragma once

#include "doctor/checks.h"
#include "render/json.h"
#include "render/table.h"

void ts_doctor_text(const ts_page *page, const ts_checks *checks);
void ts_doctor_json(ts_json *json, const ts_checks *checks);
