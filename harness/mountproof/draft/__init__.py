"""Turns a case into a report that can be pasted into Nomad's issue tracker. Nothing is sent anywhere."""
