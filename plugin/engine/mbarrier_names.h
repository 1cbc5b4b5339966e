// Which instructions use an mbarrier, and what the source calls it.
#pragma once

#include "engine/blocked.h"

typedef TS_LIST(const ts_mbarrier_site *) ts_site_list;

// Those of the sites that the code ties to the mbarrier that this group waits for.
ts_site_list ts_sites_of_mbarrier(const ts_mbarrier_sites *sites, const ts_blocked_group *group);
// It leaves NULL if not even its variable is known.
ts_error ts_name_mbarrier(const ts_blocked_group *group, const ts_mbarrier_sites *sites,
                          const char **name);
