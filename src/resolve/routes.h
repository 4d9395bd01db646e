/* Include resolve/sources.h instead. */

#include "resolve/sources.h"
