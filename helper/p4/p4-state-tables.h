// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_STATE_TABLES_H
#define INNET_P4_STATE_TABLES_H

#include "ns3/pisa-engine.h"

namespace ns3::innet
{

class CsvWriter;
class RunRecord;

/// Writes counters.csv and registers.csv: a row for each cell that is not zero.
class P4StateTables
{
  public:
    /// Starts both tables in the folder of @p run.
    explicit P4StateTables(RunRecord& run);

    /// Adds the cells of @p engine, which is the switch called @p name.
    void Add(const std::string& name, const pisa::Engine& engine);

  private:
    /// Adds the cells of one register.
    static void AddRegister(std::string& rows,
                            const pisa::Engine& engine,
                            const pisa::Register& reg);

    CsvWriter& m_counters;  ///< counters.csv
    CsvWriter& m_registers; ///< registers.csv
};

} // namespace ns3::innet

#endif // INNET_P4_STATE_TABLES_H
