// For `tile set debug on`.
#pragma once

// Makes each operation of this stop's target log its arguments, and then its answer or its error.
void ts_log_target(void);
