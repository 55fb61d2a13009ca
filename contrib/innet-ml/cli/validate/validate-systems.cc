// SPDX-License-Identifier: GPL-2.0-only

#include "validate-systems.h"

namespace ns3::innet
{

const std::vector<Validation>&
GetValidations()
{
    static const std::vector<Validation> validations{
        {"tofino", "The latency of a Tofino, and of a further pass through it", ValidateTofino},
        {"hosts", "The delay between a host's program and its wire", ValidateHosts},
        {"opal", "OPaL on the NFP-6480 SmartNIC, and on hosts", ValidateOpal},
        {"controller", "Worst-fit flow scheduling on a GPU and a CPU", ValidateController},
        {"qtaccel", "QTAccel on the XCVU13P FPGA", ValidateQtaccel},
    };
    return validations;
}

} // namespace ns3::innet
