package cli

import (
	"context"

	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func (a *app) jobsCommand() *cobra.Command {
	show := func(job *pb.Job) { a.details(job) }
	return group("jobs", "See and cancel work on many cards",
		list(a, "List jobs, newest first", a.jobs.ListJobs, &pb.ListJobsRequest{}, help{"state": "only those in this state"},
			func(r *pb.ListJobsResponse) [][]string {
				return tabulate(r.GetJobs(), "id", "kind", "action", "state", "total", "succeeded", "failed", "skipped", "created_at")
			}),
		call(a, "show ID", "Show a job", a.jobs.GetJob, &pb.JobRef{}, nil, show),
		a.waitForJobCommand(),
		call(a, "cancel ID", "Drop what a job has not yet queued or sent", a.jobs.CancelJob, &pb.JobRef{}, nil, show),
	)
}

func (a *app) waitForJobCommand() *cobra.Command {
	ref, patience := &pb.JobRef{}, &patience{wait: true}
	cmd := a.command("wait ID", "Show a job's progress to its end", ref, nil)
	patience.bindLimit(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		job, err := a.jobs.GetJob(cmd.Context(), ref)
		if err != nil {
			return err
		}
		return a.followJob(cmd.Context(), job, patience)
	}
	return cmd
}

func jobEnded(job *pb.Job) bool { return job.GetState() != pb.JobState_JOB_STATE_RUNNING }

// followJob shows a job, after waiting for its end if asked to.
func (a *app) followJob(ctx context.Context, job *pb.Job, patience *patience) error {
	ref := &pb.JobRef{Id: job.GetId()}
	bar := a.progress("Cards", -1)
	job, err := await(ctx, patience, job, jobEnded, func() (*pb.Job, error) {
		fresh, err := a.jobs.GetJob(ctx, ref)
		if err == nil {
			advance(bar, fresh.GetSucceeded()+fresh.GetFailed()+fresh.GetSkipped(), fresh.GetTotal())
		}
		return fresh, err
	})
	_ = bar.Clear()
	if err != nil {
		a.note("Job %s goes on.", ref.GetId())
		return err
	}
	err = a.result(job, func() {
		a.say("Job %s is %s: of %s, %d succeeded, %d failed, %d skipped.", job.GetId(), word(job.GetState()),
			count(job.GetTotal(), "card"), job.GetSucceeded(), job.GetFailed(), job.GetSkipped())
		if !jobEnded(job) {
			a.note("Follow it with: simpoll jobs wait %s", job.GetId())
		}
	})
	switch {
	case err != nil || !patience.waits():
		return err
	case !jobEnded(job):
		return fail(exitUnfinished, "the job has not ended yet, and goes on")
	case job.GetState() == pb.JobState_JOB_STATE_CANCELLED:
		return fail(exitFailed, "the job was cancelled")
	case job.GetFailed() > 0:
		return fail(exitFailed, "%s failed", count(job.GetFailed(), "card"))
	default:
		return nil
	}
}
