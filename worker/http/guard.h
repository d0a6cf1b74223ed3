/* Who may call. Each check sets the reply when it refuses. */
#pragma once

#include "worker/http/call.h"

/* Refuses what another site's page has made a browser send: straight to us, or through a name of its own that
 * it has pointed at our address. */
bool guard_check_site(Call *call);

bool guard_check_token(Call *call);
