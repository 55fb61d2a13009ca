// SPDX-License-Identifier: GPL-2.0-only

#define PORT 2
