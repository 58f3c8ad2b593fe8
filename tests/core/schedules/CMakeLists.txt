suite(schedules LINK coordinator db legacy)
