/* The importer is declared with the import queue. */
#include "cache/queue.h"
