#pragma once

#include "wire/extension.h"
