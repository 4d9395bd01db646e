#include "reflist/private.h"
