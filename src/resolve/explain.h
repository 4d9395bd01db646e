/* Include resolve/resolver.h instead. */

#include "resolve/resolver.h"
