suite(legacy LINK legacy protocol support GTest::gmock)
