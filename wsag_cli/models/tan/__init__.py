"""The 2D-TAN backbone that DualMIL, MVTCL and WSTAN share."""
