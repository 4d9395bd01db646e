#include "tex/tex.h"
