#include <libframes/codec.h>
