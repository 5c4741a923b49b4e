/* refresher.h - reads each source of a survey when it is due, and again after a failure. */
#pragma once

#include "catalog/core.h"

struct refresher *refresher_start(struct turn *turn, const struct catalog_settings *settings);
/* Both accept NULL: the first is for a turn, the second for when the core is destroyed. */
void refresher_stop(struct refresher *refresher, struct turn *turn);
void refresher_free(struct refresher *refresher);

const struct survey *refresher_survey(const struct refresher *refresher);

/* Starts to read placement scores, if that was waiting for a catalog to choose types from. */
void refresher_score(struct refresher *refresher, struct turn *turn, const struct catalog *catalog);

/* True once for each batch of news, when the sources read with it have answered too. */
bool refresher_take_news(struct refresher *refresher);
/* Whether on-demand prices are not to be had: never read, and not for want of trying. */
bool refresher_lacks_prices(const struct refresher *refresher);
