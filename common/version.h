#pragma once

#define PROFD_VERSION "0.1.0"
