// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_FIXTURE_H
#define SWITCHML_FIXTURE_H

#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

namespace ns3::innet
{

/// A run of the `switchml` scenario, with its flags in one string.
class SwitchMlRun : public ScenarioRun
{
  public:
    /// @param flags Separated by blanks.
    explicit SwitchMlRun(const std::string& flags)
        : ScenarioRun("switchml", SplitWords(flags)),
          m_flags(flags)
    {
    }

    /// @return Whether it ended well, having checked all of @p elements and found none wrong.
    testing::AssertionResult IsExact(double elements) const
    {
        if (GetResult().status == 0 && GetMetric("wrong_elements") == 0 &&
            GetMetric("checked_elements") == elements)
        {
            return testing::AssertionSuccess();
        }
        return testing::AssertionFailure() << m_flags << ": " << GetResult().err;
    }

    /// @return Whether it ended with @p status and said @p text.
    testing::AssertionResult EndsWith(int status, const std::string& text) const
    {
        if (GetResult().status == status && GetResult().err.find(text) != std::string::npos)
        {
            return testing::AssertionSuccess();
        }
        return testing::AssertionFailure()
               << m_flags << ": exit " << GetResult().status << ", " << GetResult().err;
    }

    /// @return Its elements a second.
    double GetRate() const
    {
        return GetMetric("elements_per_s");
    }

  private:
    std::string m_flags; ///< For messages.
};

} // namespace ns3::innet

#endif // SWITCHML_FIXTURE_H
