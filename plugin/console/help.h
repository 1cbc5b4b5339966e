// What `help` shows in the console.
#pragma once

// The topic is a command's name, or empty for the console itself.
const char *console_help_text(const char *topic);
// What .editrc calls the function of a key in key_list.h.
const char *console_key_function(const char *name);
