suite(schedules LINK coordinator db)
