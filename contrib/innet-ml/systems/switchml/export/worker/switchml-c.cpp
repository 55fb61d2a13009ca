// SPDX-License-Identifier: GPL-2.0-only
// The worker for other languages. A call that fails returns null or false; see switchml_error.

#include "switchml-client.h"
#include "switchml-design.h"

using namespace ns3::innet;

namespace
{

thread_local std::string g_error;

template <typename Action>
bool
Attempt(const Action& action)
{
    try
    {
        action();
        return true;
    }
    catch (const std::exception& error)
    {
        g_error = error.what();
        return false;
    }
}

} // namespace

/// @return Why this thread's last call failed.
extern "C" const char*
switchml_error()
{
    return g_error.c_str();
}

/// @param assignments Options as "name=value", then null. They add to SWITCHML_OPTIONS.
/// @param place Takes the worker's rank, and the number of workers.
extern "C" void*
switchml_open(const char* const* assignments, uint32_t* place)
{
    SwitchMlClient* worker = nullptr;
    Attempt([&] {
        SwitchMlSocketOptions options;
        options.ReadEnvironment();
        for (; *assignments != nullptr; ++assignments)
        {
            options.Set(*assignments);
        }
        place[0] = options.rank;
        place[1] = SWITCHML_DESIGN.workers;
        worker = new SwitchMlClient(SWITCHML_DESIGN, options);
    });
    return worker;
}

/// Replaces @p count values of 32 bits with their sums.
extern "C" bool
switchml_allreduce(void* handle, void* values, std::size_t count, bool floats)
{
    const auto sum = [&](auto* typed) {
        static_cast<SwitchMlClient*>(handle)->AllReduce(typed, typed, count);
    };
    return Attempt(
        [&] { floats ? sum(static_cast<float*>(values)) : sum(static_cast<uint32_t*>(values)); });
}

extern "C" void
switchml_close(void* handle)
{
    delete static_cast<SwitchMlClient*>(handle);
}
