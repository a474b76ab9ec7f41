"""What Nomad owes its user, by its documentation and the CSI specification, once the steps have given an `Intent`.

placement  which allocations must be placed, which must not, and who holds each claim
refusals   which requests about a volume must be refused
calls      which calls the plugin must get, and what each of them carries
records    what each field of a volume, a plugin and a job's request must hold

The steps, `explore`, `shrink`, the checks and the generator of workloads all ask here. It knows no version and no bug.
"""
