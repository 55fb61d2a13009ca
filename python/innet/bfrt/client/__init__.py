# SPDX-License-Identifier: GPL-2.0-only
"""bfrt_grpc.client, over the same tables as bfrt_python and with no gRPC."""
