#include <fastsum_config.h>
