/* JSON objects with the keys of gen/schema.py, for the importers whose formats have those. */
#pragma once

#include "catalog/importer.h"

/* Yield what the objects of the file's outline define. */
bool objects_yield(const struct import *file, struct error *error);
