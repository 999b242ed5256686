// The large headers that most files include. The Makefile precompiles them; no source includes this.
#include <bson/bson.h>
#include <glib.h>
#include <mongoc/mongoc.h>
