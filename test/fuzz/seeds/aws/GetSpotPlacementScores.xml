<GetSpotPlacementScoresResponse>
 <spotPlacementScoreSet>
  <item>
   <availabilityZoneId>use1-az1</availabilityZoneId>
   <score>9</score>
  </item>
 </spotPlacementScoreSet>
</GetSpotPlacementScoresResponse>
