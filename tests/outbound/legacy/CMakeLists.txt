suite(legacy LINK legacy support GTest::gmock)
