// Failed checks and crashes under the handlers of glog and Abseil.
#include <absl/debugging/failure_signal_handler.h>
#include <absl/debugging/symbolize.h>
#include <glog/logging.h>

namespace shard {
void open(int replicas) { CHECK_GE(replicas, 3) << "too few replicas"; }
void mount() { LOG(FATAL) << "no manifest in /srv/shards"; }
int size(int *header) { return header[2]; }
}

int main(int, char **argv) {
    std::string bug = argv[1];
    FLAGS_logtostderr = true;
    google::InitGoogleLogging(argv[0]);
    absl::InitializeSymbolizer(argv[0]);
    if (bug == "abseil") absl::InstallFailureSignalHandler({});
    if (bug == "crash") google::InstallFailureSignalHandler();
    LOG(ERROR) << "replica 2 did not answer; using replica 3";
    if (bug == "check") shard::open(2);
    if (bug == "fatal") shard::mount();
    if (bug == "crash" || bug == "abseil") shard::size(nullptr);
    LOG(INFO) << "serving";
}
