# Apart from wire, so that only those who talk to the coordinator link gRPC.
stripeline_library(stripeline_rpc PUBLIC stripeline_service)
